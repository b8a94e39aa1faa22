//! `cam stats` and `cam limits`.

use anyhow::Result;
use cam_api::{Grouping, Request, Stats, StatsGroup};
use cam_host::text::t;
use clap::{Args, ValueEnum};

use super::{
    CONV,
    list::short_id,
    naming::id_if_named,
    time::{SINCE_HELP, read_since},
};
use crate::{
    api::Api,
    table::{
        Column::{Figure, Prose, Word},
        Table,
    },
    terminal::{
        BAD, FAINT, GOOD, NORMAL, Output, STRONG, Style, bytes, number, percent, say, time_span,
    },
};

#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "CONV", help = CONV)]
    conversation: Option<String>,
    #[arg(long, value_name = "WHEN", help = SINCE_HELP, value_parser = read_since)]
    since: Option<u64>,
    /// Show one row for each day or for each conversation
    #[arg(long, value_name = "WHAT", ignore_case = true)]
    by: Option<By>,
    #[command(flatten)]
    output: Output,
}

#[derive(ValueEnum, Clone, Copy)]
enum By {
    Day,
    Conversation,
}

/// Runs `cam stats`, for one conversation or for all.
pub fn savings(api: &Api, arguments: &Arguments) -> Result<()> {
    let output = arguments.output;
    let request = Request::Stats {
        conversation: id_if_named(api, arguments.conversation.as_deref())?,
        since: arguments.since,
        by: arguments.by.map(|by| match by {
            By::Day => Grouping::Day,
            By::Conversation => Grouping::Conversation,
        }),
    };
    let nothing = match arguments.since {
        Some(_) => t!("cli-none-since"),
        None => t!("cli-stats-none"),
    };
    if arguments.by.is_some() {
        let groups: Vec<StatsGroup> = api.call(request)?;
        return output.show(&groups, || {
            if groups.is_empty() {
                return say(NORMAL, &nothing);
            }
            print_groups(api, &groups)
        });
    }
    let stats: Stats = api.call(request)?;
    output.show(&stats, || {
        if stats.requests == 0 {
            return say(NORMAL, &nothing);
        }
        let mut table = Table::new([Word, Figure, Word].map(|column| (column, String::new())));
        add_measured(&mut table, &stats);
        add_estimated(&mut table, &stats);
        table.print()?;
        say(NORMAL, "")?;
        say(FAINT, &t!("cli-stats-legend"))
    })
}

fn print_groups(api: &Api, groups: &[StatsGroup]) -> Result<()> {
    let all = api.conversations()?;
    let mut table = Table::new([
        (Word, t!("cli-column-day")),
        (Word, t!("cli-column-conversation")),
        (Figure, t!("cli-stats-requests")),
        (Figure, t!("cli-stats-bytes-in")),
        (Figure, t!("cli-stats-bytes-out")),
        (Figure, t!("cli-stats-input-tokens")),
        (Figure, t!("cli-column-cost")),
        (Prose, t!("cli-column-title")),
    ]);
    for group in groups {
        let stats = &group.stats;
        let id = group.conversation.as_deref().unwrap_or_default();
        let cost = match cost_change(stats) {
            Some(change) if change > 0.0 => (BAD, format!("~+{change:.1}%")),
            Some(change) => (GOOD, format!("~{change:.1}%")),
            None => (FAINT, "-".to_owned()),
        };
        table.row([
            (STRONG, group.day.clone().unwrap_or_default()),
            (STRONG, short_id(id, &all)),
            (NORMAL, number(stats.requests)),
            (NORMAL, bytes(stats.bytes_in)),
            (NORMAL, bytes(stats.bytes_out)),
            (NORMAL, number(stats.input_tokens)),
            cost,
            (NORMAL, group.title.clone().unwrap_or_default()),
        ]);
    }
    table.print()
}

/// Returns by how many per cent `cam` has changed the cost of the input, if that is known.
fn cost_change(stats: &Stats) -> Option<f64> {
    let direct_cost = stats.estimated_direct_cost;
    let is_known = stats.cost > 0.0 && direct_cost > 0.0;
    is_known.then(|| (stats.cost / direct_cost - 1.0) * 100.0)
}

/// Adds a row whose label is the string `key`.
fn add_row(table: &mut Table, key: &str, style: Style, figure: String, remark: &str) {
    table.row([
        (NORMAL, t!(key)),
        (style, figure),
        (FAINT, remark.to_owned()),
    ]);
}

fn add_measured(table: &mut Table, stats: &Stats) {
    let mut row = |key, style, figure, remark: &str| add_row(table, key, style, figure, remark);
    row("cli-stats-requests", STRONG, number(stats.requests), "");
    row("cli-stats-bytes-in", STRONG, bytes(stats.bytes_in), "");
    row("cli-stats-bytes-out", STRONG, bytes(stats.bytes_out), "");

    let difference = stats.bytes_in.abs_diff(stats.bytes_out);
    let share = percent(difference as f64, stats.bytes_in as f64);
    if stats.bytes_out > stats.bytes_in {
        row("cli-stats-bytes-added", BAD, bytes(difference), &share);
    } else {
        row("cli-stats-bytes-saved", GOOD, bytes(difference), &share);
    }

    let input = stats.input_tokens;
    if input > 0 {
        row("cli-stats-input-tokens", STRONG, number(input), "");
        for (key, tokens) in [
            ("cli-stats-cache-read", stats.cache_read_tokens),
            ("cli-stats-cache-write", stats.cache_write_tokens),
        ] {
            let share = percent(tokens as f64, input as f64);
            row(key, STRONG, number(tokens), &share);
        }
    }
    if stats.thinking_dropped > 0 {
        let dropped = number(stats.thinking_dropped);
        row("cli-stats-thinking-dropped", BAD, dropped, "");
    }
}

fn add_estimated(table: &mut Table, stats: &Stats) {
    let remark = t!("cli-stats-estimate");
    let saved = stats.estimated_tokens_saved;
    let tokens = format!("~{}", number(saved.unsigned_abs()));
    if saved < 0 {
        add_row(table, "cli-stats-tokens-added", BAD, tokens, &remark);
    } else {
        add_row(table, "cli-stats-tokens-saved", GOOD, tokens, &remark);
    }

    if let Some(change) = cost_change(stats) {
        let figure = format!("~{:.1}%", change.abs());
        if change > 0.0 {
            add_row(table, "cli-stats-cost-added", BAD, figure, &remark);
        } else {
            add_row(table, "cli-stats-cost-saved", GOOD, figure, &remark);
        }
    }
}

/// Runs `cam limits`.
pub fn limits(api: &Api, reset: bool, output: Output) -> Result<()> {
    if reset {
        api.reset_limits()?;
    }
    let limits = api.limits()?;
    output.show(&limits, || {
        if limits.is_empty() {
            let key = if reset {
                "cli-limits-reset"
            } else {
                "cli-no-limits"
            };
            return say(NORMAL, &t!(key));
        }
        let mut table = Table::new([
            (Prose, t!("cli-column-upstream")),
            (Prose, t!("cli-column-model")),
            (Word, t!("cli-column-limit")),
            (Figure, t!("cli-column-value")),
            (Figure, t!("cli-column-expires")),
            (Prose, t!("cli-column-scope")),
        ]);
        for limit in &limits {
            let scope = limit.conversation.clone();
            table.row([
                (NORMAL, limit.upstream.clone()),
                (NORMAL, limit.model.clone()),
                (NORMAL, limit.limit.clone()),
                (STRONG, number(limit.value)),
                (FAINT, time_span(limit.expires)),
                (FAINT, scope.unwrap_or_else(|| t!("cli-scope-all"))),
            ]);
        }
        table.print()
    })
}
