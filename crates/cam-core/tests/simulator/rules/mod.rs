//! A short script for each rule. Most run with every agent, since a rule holds in every format.

mod access;
mod budget;
mod clues;
mod compaction;
mod duplicates;
mod families;
mod faults;
mod import;
mod in_use;
mod library;
mod made_up_replies;
mod notes;
mod outages;
mod pause;
mod picture_text;
mod report;
mod retries;
mod timing;
mod turns;
mod undo;
mod uploads;

use cam_api::Status;
use cam_core::{
    plan::Prefer,
    profiles::{Limit, Rule},
};

use crate::{agent::Agent, chat::Chat, costs::filler, machine::Config};

fn with_every_agent(script: impl Fn(Chat)) {
    with_every_agent_and(Config::default(), script);
}

fn with_every_agent_and(config: Config, script: impl Fn(Chat)) {
    for agent in Agent::ALL {
        println!("{agent:?}");
        script(Chat::with(agent, config.clone()));
    }
}

/// Returns the settings with Auto-select off.
fn manual() -> Config {
    Config {
        auto: false,
        ..Config::default()
    }
}

/// Returns the settings with one limit for every endpoint.
fn limited(limit: Limit, value: u64) -> Config {
    let mut rule = Rule::default();
    rule.set_limit(limit, value);
    Config {
        endpoint_rules: vec![rule],
        ..Config::default()
    }
}

/// Returns the settings with which pictures always leave at the next prompt.
fn strict() -> Config {
    Config {
        prefer: Prefer::Size,
        ..Config::default()
    }
}

fn statuses(chat: &Chat) -> Vec<Status> {
    let attachments = chat.attachments();
    attachments
        .iter()
        .filter_map(|shown| shown.status)
        .collect()
}
