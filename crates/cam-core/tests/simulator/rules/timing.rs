//! When pictures leave, given what that costs in cache and in thinking.

use cam_api::{Action, Status};
use cam_core::units::Tokens;

use super::{filler, statuses, with_every_agent};
use crate::{
    agent::Agent,
    chat::{Chat, id},
    picture::picture,
    provider::VoidedThinking,
};

/// Plays a turn in which much text follows one picture.
fn work_long_on_a_picture(chat: &mut Chat) {
    chat.prompt(&[picture(1)]);
    chat.tool(&filler(40_000), &[]);
    chat.reply("Done.");
}

#[test]
fn a_long_turn_sheds_in_batches() {
    for agent in [Agent::Codex, Agent::ClaudeCode, Agent::Pi, Agent::GeminiCli] {
        let mut chat = Chat::new(agent);
        chat.prompt(&[picture(0)]);
        let counts: Vec<_> = (1..=45)
            .map(|subject| chat.tool("Taken.", &[picture(subject)]).files().len())
            .collect();
        let edits = counts.windows(2).filter(|pair| pair[1] <= pair[0]).count();
        assert!(counts.iter().all(|count| (2..=22).contains(count)));
        assert!(edits <= 4, "{counts:?}");
        assert_eq!(chat.send().files()[0], picture(0));
    }
}

#[test]
fn a_light_picture_waits_until_the_cache_has_expired() {
    with_every_agent(|mut chat| {
        work_long_on_a_picture(&mut chat);
        assert_eq!(chat.turn(&[]).subjects(), [1]);
        assert_eq!(statuses(&chat), [Status::Waiting]);
        chat.take_a_break();
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn a_waiting_picture_leaves_with_an_edit_before_it() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(3)]);
        chat.select(Action::Pin, id("IMG-001"));
        work_long_on_a_picture(&mut chat);
        assert_eq!(chat.turn(&[]).subjects(), [3, 1]);
        chat.select(Action::Unpin, id("IMG-001"));
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn a_break_does_not_cost_much_thinking_for_one_picture() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    chat.session.model = "claude-opus-5-5";
    chat.provider.borrow_mut().voided_thinking = VoidedThinking::Drops;
    chat.thinking = filler(2000);
    work_long_on_a_picture(&mut chat);
    chat.take_a_break();
    assert_eq!(chat.turn(&[]).subjects(), [1]);
    assert_eq!(chat.stats().thinking_dropped, 0);
}

#[test]
fn nine_large_pictures_leave_a_request_the_size_of_its_text() {
    with_every_agent(|mut chat| {
        let large = |subject| picture(subject).sized(1536, 1024).weighing(1_200_000);
        chat.turn(&(1..=9).map(large).collect::<Vec<_>>());
        assert!(chat.turn(&[]).size < 4000);
    });
}

#[test]
fn an_edit_keeps_the_cache_of_what_precedes_it() {
    with_every_agent(|mut chat| {
        chat.say(&filler(30_000), &[]);
        chat.reply("Read.");
        chat.turn(&[picture(1)]);
        assert_eq!(chat.turn(&[]).files(), []);
        let usage = chat.provider.borrow().receipts.last().unwrap().usage;
        assert!(usage.read > Tokens(30_000), "{usage:?}");
    });
}
