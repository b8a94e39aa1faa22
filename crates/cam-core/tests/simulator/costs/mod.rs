//! What generated conversations cost through `cam`, as a share of what they cost without it.
//!
//! The policy was tuned on seeds below 110,000. The report plays [`REPORTED_SEEDS`]:
//!
//! ```sh
//! cargo test --release -p cam-core --test simulator cost_report -- --ignored --nocapture
//! ```

mod baselines;
mod headlines;
mod play;
mod scripts;

use std::ops::Range;

use baselines::{Policy, clairvoyant_bound, price_of_leaving};
use cam_core::plan::Prefer;
pub use play::filler;
use play::{Account, through_cam};
use scripts::{Kind, generate};

use crate::{agent::Agent, picture::picture, random::seeds};

const REPORTED_SEEDS: Range<u64> = 110_000..111_800;
/// Beyond this, `cam` spends tokens in order to keep requests small.
const HEAVY_BYTES: u64 = 8_000_000;

const ANTHROPIC: Account = Account {
    name: "Anthropic 1.25/0.1",
    agent: Agent::ClaudeCode,
    write: 1.25,
    read: 0.1,
    binds_thinking: false,
    has_long_cache: false,
};

const ACCOUNTS: [Account; 5] = [
    ANTHROPIC,
    Account {
        name: "Anthropic 1.25/0.1, thinking bound",
        binds_thinking: true,
        ..ANTHROPIC
    },
    Account {
        name: "Anthropic 2/0.05, thinking bound",
        write: 2.0,
        read: 0.05,
        binds_thinking: true,
        has_long_cache: true,
        ..ANTHROPIC
    },
    Account {
        name: "OpenAI 1.25/0.1",
        agent: Agent::Codex,
        ..ANTHROPIC
    },
    Account {
        name: "OpenAI 1.25/0.05",
        agent: Agent::Codex,
        read: 0.05,
        ..ANTHROPIC
    },
];

/// One conversation's costs, each as a share of its cost without a proxy.
struct Outcome {
    seed: u64,
    /// Whether its uploads add up to [`HEAVY_BYTES`] of base64.
    is_heavy: bool,
    cam: f64,
    /// How far `cam stats` is from that.
    stats_error: f64,
    thinking_kept: f64,
    this_turn: f64,
    last_three: f64,
    bound: f64,
    /// The bound for a policy that lets a picture leave after a short, finished turn.
    bound_if_it_leaves: f64,
}

impl Outcome {
    fn has_few_pictures(&self) -> bool {
        Kind::of(self.seed).has_few_pictures()
    }

    fn of(account: Account, seed: u64) -> Self {
        let turns = generate(seed);
        let cost_under = |policy| baselines::play(account, policy, &turns).cost;
        let direct = cost_under(Policy::Everything);
        let (bill, reported) = through_cam(account, Prefer::Cost, &turns);
        let bound = clairvoyant_bound(account, &turns);
        let bound_if_it_leaves = bound + price_of_leaving(account, &turns);
        // For the sake of its thinking, a picture may stay although its turn is over.
        assert!(
            bill.cost >= bound_if_it_leaves || account.binds_thinking,
            "seed {seed}"
        );
        let uploads = turns.iter().flat_map(|turn| &turn.uploads);
        let bytes: u64 = uploads.map(|upload| upload.encoded_size()).sum();
        Self {
            seed,
            is_heavy: bytes >= HEAVY_BYTES,
            cam: bill.cost / direct,
            stats_error: (reported - bill.cost / direct).abs(),
            thinking_kept: bill.thinking_kept,
            this_turn: cost_under(Policy::ThisTurn) / direct,
            last_three: cost_under(Policy::LastThree) / direct,
            bound: bound / direct,
            bound_if_it_leaves: bound_if_it_leaves / direct,
        }
    }
}

#[test]
#[ignore = "it prints a report, and plays 9,000 conversations"]
fn cost_report() {
    for account in ACCOUNTS {
        let play = |seed| Outcome::of(account, seed);
        let outcomes: Vec<_> = seeds(REPORTED_SEEDS).map(play).collect();
        println!("\n{}\n", account.name);
        println!(
            "| Kind | `cam`: mean / 90th percentile / worst | This turn only: mean / worst \
             | Last three: mean / worst | Bound | Thinking kept: mean / worst \
             | `cam stats` off by: mean / worst | Bound if pictures leave: mean / worst \
             | Worst seed |"
        );
        println!("|---|---|---|---|---|---|---|---|---|");
        for kind in Kind::ALL {
            let is_of_kind = |outcome: &Outcome| Kind::of(outcome.seed) == kind;
            print_row(&format!("{kind:?}"), &outcomes, is_of_kind);
        }
        let is_light = |outcome: &Outcome| outcome.has_few_pictures() && !outcome.is_heavy;
        let has_many = |outcome: &Outcome| !outcome.has_few_pictures();
        print_row("Few pictures", &outcomes, Outcome::has_few_pictures);
        print_row("Few pictures, under 8 MB", &outcomes, is_light);
        print_row("Many pictures", &outcomes, has_many);
    }
}

/// Shows how much the rule that pictures leave can cost, whatever else a policy does.
#[test]
#[ignore = "it prints a report"]
fn highest_bound_report() {
    let bound_of = |seed| {
        let turns = generate(seed);
        let direct = baselines::play(ANTHROPIC, Policy::Everything, &turns).cost;
        let bound = clairvoyant_bound(ANTHROPIC, &turns) + price_of_leaving(ANTHROPIC, &turns);
        bound / direct
    };
    let photo_chats = seeds(110_000..200_000).filter(|&seed| Kind::of(seed) == Kind::PhotoChat);
    let Spread { mean, highest, .. } = Spread::of(photo_chats.map(bound_of));
    println!("The bound of photo chats: mean {mean:.2}, highest {highest:.2}");
}

fn print_row(name: &str, outcomes: &[Outcome], is_included: impl Fn(&Outcome) -> bool) {
    let included = outcomes.iter().filter(|outcome| is_included(outcome));
    let Some(worst) = included.clone().max_by(|a, b| a.cam.total_cmp(&b.cam)) else {
        return;
    };
    let spread = |figure: fn(&Outcome) -> f64| Spread::of(included.clone().map(figure));
    let mean_and_worst = |figure| {
        let Spread { mean, highest, .. } = spread(figure);
        format!("{mean:.2} / {highest:.2}")
    };
    let cam = spread(|outcome| outcome.cam);
    let thinking = spread(|outcome| outcome.thinking_kept * 100.0);
    let error = spread(|outcome| outcome.stats_error);
    let cells = [
        name.to_owned(),
        format!(
            "{:.2} / {:.2} / {:.2}",
            cam.mean, cam.ninetieth, cam.highest
        ),
        mean_and_worst(|outcome| outcome.this_turn),
        mean_and_worst(|outcome| outcome.last_three),
        format!("{:.2}", spread(|outcome| outcome.bound).mean),
        format!("{:.0}% / {:.0}%", thinking.mean, thinking.lowest),
        format!("{:.3} / {:.3}", error.mean, error.highest),
        mean_and_worst(|outcome| outcome.bound_if_it_leaves),
        worst.seed.to_string(),
    ];
    println!("| {} |", cells.join(" | "));
}

struct Spread {
    lowest: f64,
    mean: f64,
    ninetieth: f64,
    highest: f64,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let count = values.len();
        Self {
            lowest: values[0],
            mean: values.iter().sum::<f64>() / count as f64,
            ninetieth: values[(count * 9).div_ceil(10) - 1],
            highest: values[count - 1],
        }
    }
}

/// The baselines build their requests without the wire, so the two ways of counting must agree.
#[test]
fn without_pictures_cam_costs_only_its_tools_more_than_the_baseline() {
    let mut turns = generate(1);
    turns.truncate(3);
    for turn in &mut turns {
        turn.uploads.clear();
        turn.needs.clear();
    }
    for account in [ACCOUNTS[1], ACCOUNTS[3]] {
        let with_tools = baselines::play(account, Policy::ThisTurn, &turns);
        assert_eq!(through_cam(account, Prefer::Cost, &turns).0, with_tools);
    }
}

#[test]
fn stats_count_fetches_against_cam() {
    let photo_chat = generate(2);
    let direct = baselines::play(ANTHROPIC, Policy::Everything, &photo_chat);
    let (bill, reported) = through_cam(ANTHROPIC, Prefer::Size, &photo_chat);
    assert!(bill.requests > direct.requests + 1, "the model fetches");
    let ratio = bill.cost / direct.cost;
    assert!(
        ratio > 1.1 && (reported - ratio).abs() < 0.02,
        "{reported}, {ratio}"
    );
}

#[test]
fn stats_are_right_across_a_compaction() {
    for account in [ACCOUNTS[0], ACCOUNTS[3]] {
        let play = |is_paused| {
            let mut chat = account.chat(Prefer::Cost);
            let database = &chat.machine.database.sqlite;
            database.write(|rows| rows.pause_all(is_paused)).unwrap();
            for subject in 1..=8 {
                chat.prompt(&[picture(subject).sized(1920, 1080)]);
                if subject > 2 {
                    chat.tool(&filler(2000), &[]);
                }
                chat.reply("Done.");
                if subject % 4 == 0 {
                    chat.compact();
                }
            }
            chat.turn(&[]);
            let cost = account.bill(&chat.provider.borrow()).cost;
            (cost, chat.stats())
        };
        let (direct, _) = play(true);
        let (cost, stats) = play(false);
        let reported = stats.cost / stats.estimated_direct_cost;
        let ratio = cost / direct;
        assert!((reported - ratio).abs() < 0.02, "{reported}, {ratio}");
    }
}

#[test]
fn a_conversation_with_few_pictures_costs_little_more_than_without_cam() {
    for seed in 0..4 {
        let outcome = Outcome::of(ANTHROPIC, seed);
        assert!(outcome.cam < 1.2, "seed {seed}: {}", outcome.cam);
        assert!(outcome.stats_error < 0.05);
    }
}
