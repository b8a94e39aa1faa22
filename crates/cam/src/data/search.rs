//! `cam search`.

use anyhow::Result;
use cam_api::{Excerpt, Found, Hit};
use cam_host::text::t;
use clap::Args;

use super::{
    list::{describe, short_id},
    naming::id_if_named,
};
use crate::{
    api::Api,
    table::{
        Column::{Figure, Prose, Word},
        Table,
    },
    terminal::{FAINT, GOOD, NORMAL, Output, STRONG, bytes, line, name_of, number, warn},
};

#[derive(Args)]
pub struct Arguments {
    #[arg(required = true)]
    words: Vec<String>,
    /// Search only this conversation and its forks, side chats and subagents
    #[arg(long = "in", value_name = "CONV")]
    conversation: Option<String>,
    /// Show at most this many results
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Skip this many results
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
    #[command(flatten)]
    output: Output,
}

/// Runs `cam search`. The count goes to standard error, so that standard output has only results.
pub fn run(api: &Api, arguments: &Arguments) -> Result<()> {
    let found = api.search(
        arguments.words.join(" "),
        id_if_named(api, arguments.conversation.as_deref())?,
        arguments.offset,
        arguments.limit,
    )?;
    arguments.output.show(&found.hits, || {
        if found.total == 0 {
            warn(&t!("cli-no-matches"));
            crate::ocr::mention_once(api);
        }
        print_hits(api, &found.hits)
    })?;
    print_count(&found, arguments.offset);
    Ok(())
}

fn print_hits(api: &Api, hits: &[Hit]) -> Result<()> {
    let all = api.conversations()?;
    let mut table = Table::new([
        (Word, t!("cli-column-id")),
        (Figure, t!("cli-column-turn")),
        (Word, t!("cli-column-source")),
        (Figure, t!("cli-column-size")),
        (Word, t!("cli-column-conversation")),
        (Prose, t!("cli-column-name")),
        (Prose, t!("cli-column-note")),
    ]);
    for Hit { attachment, .. } in hits {
        let note = attachment.note.as_ref().map(describe);
        table.row([
            (STRONG, attachment.id.to_string()),
            (NORMAL, attachment.turn.to_string()),
            (NORMAL, name_of("panel-source", attachment.source)),
            (NORMAL, bytes(attachment.bytes)),
            (NORMAL, short_id(&attachment.conversation, &all)),
            (NORMAL, attachment.name.clone().unwrap_or_default()),
            (NORMAL, note.unwrap_or_default()),
        ]);
    }
    let mut lines = table.lines().into_iter();
    if let Some(headings) = lines.next() {
        line(&headings)?;
    }
    for (row, hit) in lines.zip(hits) {
        line(&row)?;
        hit.matches.iter().try_for_each(print_excerpt)?;
    }
    Ok(())
}

fn print_excerpt(excerpt: &Excerpt) -> Result<()> {
    let field = name_of("cli-search-field", excerpt.field);
    let mut pieces = vec![(FAINT, format!("    {field}: "))];
    for piece in &excerpt.pieces {
        let style = if piece.matched { GOOD.bold() } else { NORMAL };
        pieces.push((style, piece.text.clone()));
    }
    line(&pieces)
}

fn print_count(found: &Found, offset: u32) {
    if found.partial {
        warn(&t!("cli-search-partial"));
    }
    let shown = found.hits.len() as u32;
    if shown == found.total {
        return;
    }
    let total = number(found.total.into());
    let next = offset.saturating_add(shown);
    let key = if shown == 0 {
        "cli-search-past-end"
    } else if next < found.total {
        "cli-search-more"
    } else {
        "cli-search-last"
    };
    warn(&t!(
        key,
        shown = shown,
        total = total,
        next = next.to_string()
    ));
}
