//! `cam stats` and `cam limits`.

use anyhow::Result;
use cam_api::{LearnedLimit, Request, Stats};

use super::{
    Output,
    api::Api,
    table::{
        Column::{Figure, Prose, Word},
        Table,
    },
    terminal::{BAD, FAINT, GOOD, NORMAL, STRONG, Style, bytes, number, percent, say, time_span},
};
use crate::text::t;

pub fn savings(api: &Api, named: Option<&str>, output: Output) -> Result<()> {
    let stats: Stats = api.call(Request::Stats {
        conversation: api.resolve(named)?,
    })?;
    output.show(&stats, || {
        if stats.requests == 0 {
            return say(NORMAL, &t!("cli-stats-none"));
        }
        let mut table = Table::new([Word, Figure, Word].map(|column| (column, String::new())));
        for (key, style, figure, remark) in measured(&stats).into_iter().chain(estimated(&stats)) {
            table.row([(NORMAL, t!(key)), (style, figure), (FAINT, remark)]);
        }
        table.print()?;
        say(NORMAL, "")?;
        say(FAINT, &t!("cli-stats-legend"))
    })
}

/// The label's key, the figure with its style, and a remark.
type Row = (&'static str, Style, String, String);

fn measured(stats: &Stats) -> Vec<Row> {
    let Stats {
        bytes_in,
        bytes_out,
        input_tokens,
        cache_read_tokens,
        cache_write_tokens,
        ..
    } = *stats;
    let share = |part: u64, whole: u64| percent(part as f64, whole as f64);
    let difference = bytes_in.abs_diff(bytes_out);
    let (key, style) = if bytes_out > bytes_in {
        ("cli-stats-bytes-added", BAD)
    } else {
        ("cli-stats-bytes-saved", GOOD)
    };
    let mut rows = vec![
        (
            "cli-stats-requests",
            STRONG,
            number(stats.requests),
            String::new(),
        ),
        ("cli-stats-bytes-in", STRONG, bytes(bytes_in), String::new()),
        (
            "cli-stats-bytes-out",
            STRONG,
            bytes(bytes_out),
            String::new(),
        ),
        (key, style, bytes(difference), share(difference, bytes_in)),
    ];
    if input_tokens > 0 {
        rows.extend([
            (
                "cli-stats-input-tokens",
                STRONG,
                number(input_tokens),
                String::new(),
            ),
            (
                "cli-stats-cache-read",
                STRONG,
                number(cache_read_tokens),
                share(cache_read_tokens, input_tokens),
            ),
            (
                "cli-stats-cache-write",
                STRONG,
                number(cache_write_tokens),
                share(cache_write_tokens, input_tokens),
            ),
        ]);
    }
    if stats.thinking_dropped > 0 {
        rows.push((
            "cli-stats-thinking-dropped",
            BAD,
            number(stats.thinking_dropped),
            String::new(),
        ));
    }
    rows
}

fn estimated(stats: &Stats) -> Vec<Row> {
    let Stats {
        estimated_tokens_saved: saved,
        cost,
        estimated_direct_cost: direct,
        ..
    } = *stats;
    let (key, style) = if saved < 0 {
        ("cli-stats-tokens-added", BAD)
    } else {
        ("cli-stats-tokens-saved", GOOD)
    };
    let mut rows = vec![(
        key,
        style,
        format!("~{}", number(saved.unsigned_abs())),
        t!("cli-stats-estimate"),
    )];
    if cost > 0.0 && direct > 0.0 {
        let (key, style) = if cost > direct {
            ("cli-stats-cost-added", BAD)
        } else {
            ("cli-stats-cost-saved", GOOD)
        };
        rows.push((
            key,
            style,
            format!("~{:.1}%", (cost / direct - 1.0).abs() * 100.0),
            t!("cli-stats-estimate"),
        ));
    }
    rows
}

pub fn limits(api: &Api, reset: bool, output: Output) -> Result<()> {
    if reset {
        api.call::<()>(Request::ResetLimits)?;
    }
    let limits: Vec<LearnedLimit> = api.call(Request::Limits)?;
    output.show(&limits, || {
        if limits.is_empty() {
            return say(
                NORMAL,
                &t!(if reset {
                    "cli-limits-reset"
                } else {
                    "cli-no-limits"
                }),
            );
        }
        let mut table = Table::new([
            (Prose, t!("cli-column-upstream")),
            (Prose, t!("cli-column-model")),
            (Word, t!("cli-column-limit")),
            (Figure, t!("cli-column-value")),
            (Figure, t!("cli-column-expires")),
        ]);
        for limit in &limits {
            table.row([
                (NORMAL, limit.upstream.clone()),
                (NORMAL, limit.model.clone()),
                (NORMAL, limit.limit.clone()),
                (STRONG, number(limit.value)),
                (FAINT, time_span(limit.expires)),
            ]);
        }
        table.print()
    })
}
