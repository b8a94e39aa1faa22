//! `cam stats` and `cam limits`.

use anyhow::Result;
use cam_api::Stats;
use cam_host::text::t;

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

/// Runs `cam stats`, for one conversation or for all.
pub fn savings(api: &Api, named: Option<&str>, output: Output) -> Result<()> {
    let stats = api.stats(api.resolve(named)?)?;
    output.show(&stats, || {
        if stats.requests == 0 {
            return say(NORMAL, &t!("cli-stats-none"));
        }
        let mut table = Table::new([Word, Figure, Word].map(|column| (column, String::new())));
        add_measured(&mut table, &stats);
        add_estimated(&mut table, &stats);
        table.print()?;
        say(NORMAL, "")?;
        say(FAINT, &t!("cli-stats-legend"))
    })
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

    let direct_cost = stats.estimated_direct_cost;
    if stats.cost > 0.0 && direct_cost > 0.0 {
        let change = format!("~{:.1}%", (stats.cost / direct_cost - 1.0).abs() * 100.0);
        if stats.cost > direct_cost {
            add_row(table, "cli-stats-cost-added", BAD, change, &remark);
        } else {
            add_row(table, "cli-stats-cost-saved", GOOD, change, &remark);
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
