//! When pictures leave, given what that costs in cache and in thinking.

use cam_api::{Action, Status, WaitReason};
use cam_core::{profiles::Rule, units::Tokens};

use super::{filler, statuses, with_every_agent};
use crate::{
    agent::Agent,
    chat::{Chat, id},
    machine::Config,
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

#[test]
fn one_large_picture_is_no_reason_to_rewrite_a_long_fix() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1).sized(1920, 1080).weighing(1_400_000)]);
        chat.tool(&filler(60_000), &[]);
        chat.reply("Fixed.");
        assert_eq!(chat.turn(&[]).subjects(), [1]);
        assert_eq!(chat.attachments()[0].wait_reason, Some(WaitReason::Cache));
    });
}

#[test]
fn an_edit_that_would_pay_off_waits_until_the_conversation_can_afford_it() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    chat.session.instructions = filler(20_000);
    chat.prompt(&[picture(1).sized(1920, 1920)]);
    chat.tool(&filler(5000), &[]);
    chat.reply("Done.");
    let turns_kept = (0..200).take_while(|_| chat.turn(&[]).subjects() == [1]);
    assert!((5..200).contains(&turns_kept.count()));
}

#[test]
fn nine_large_pictures_leave_after_long_work_too() {
    with_every_agent(|mut chat| {
        let large = |subject| picture(subject).sized(1536, 1024).weighing(1_200_000);
        chat.prompt(&(1..=9).map(large).collect::<Vec<_>>());
        chat.tool(&filler(30_000), &[]);
        chat.reply("Done.");
        // On a socket they stay with the server, and cost no upload there.
        assert!(chat.turn(&[]).size < 130_000);
    });
}

#[test]
fn a_long_turn_of_large_pictures_uploads_each_once_over_a_socket() {
    let mut chat = Chat::new(Agent::CodexSocket);
    let frame = |subject| picture(subject).sized(1536, 1024).weighing(2_500_000);
    let mut uploaded = chat.prompt(&[]).size;
    for subject in 1..=30 {
        let sent = chat.tool("Generated.", &[frame(subject)]);
        assert_eq!(sent.files(), (1..=subject).map(frame).collect::<Vec<_>>());
        uploaded += sent.size;
    }
    assert!(uploaded < 30 * frame(1).encoded_size() + 50_000);

    // Without the socket's history the whole request has to fit.
    let mut reconnected = chat.clone();
    assert!(reconnected.send().size < 16_000_000);
}

#[test]
fn an_edit_of_what_a_socket_holds_makes_the_whole_request_fit() {
    let mut chat = Chat::new(Agent::CodexSocket);
    chat.prompt(&[]);
    for subject in 1..=12 {
        chat.tool("Generated.", &[picture(subject).weighing(2_500_000)]);
    }
    chat.forget(id("IMG-001"));
    assert!(chat.tool("Fine.", &[]).size < 16_000_000);
}

#[test]
fn the_estimate_warns_of_a_choice_that_voids_thinking() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    chat.session.model = "claude-opus-5-5";
    chat.turn(&[picture(1)]);
    chat.turn(&[picture(3)]);
    chat.select(Action::Pin, id("IMG-002"));
    assert!(!chat.estimate().voids_thinking);
    chat.select(Action::Pin, id("IMG-001"));
    assert!(chat.estimate().voids_thinking);
}

#[test]
fn one_picture_is_not_worth_a_paragraph_of_thinking() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    chat.session.model = "claude-opus-5-5";
    chat.thinking = filler(200);
    let photo = picture(1).sized(1920, 1080);
    chat.turn(&[photo]);
    assert!(chat.estimate().bytes > photo.bytes);
    assert_eq!(chat.turn(&[]).files(), [photo]);
}

#[test]
fn the_cheaper_the_cache_is_to_read_the_longer_a_turn_waits_to_shed() {
    let edits_at = |cache_read| {
        let prices = Rule {
            cache_read: Some(cache_read),
            ..Rule::default()
        };
        let config = Config {
            endpoint_rules: vec![prices],
            ..Config::default()
        };
        let mut chat = Chat::with(Agent::Pi, config);
        chat.prompt(&[]);
        let screenshot = |subject| picture(subject).sized(1280, 720);
        let counts: Vec<_> = (1..=40)
            .map(|subject| chat.tool("Taken.", &[screenshot(subject)]).files().len())
            .collect();
        counts.windows(2).filter(|pair| pair[1] <= pair[0]).count()
    };
    assert!(edits_at(0.03) < edits_at(0.25));
}

#[test]
fn chat_completions_gets_breakpoints_only_where_they_are_known() {
    for (upstream, is_known) in [("api.openai.com", true), ("localhost:8000", false)] {
        let mut chat = Chat::new(Agent::Pi);
        chat.session.upstream = upstream;
        chat.session.model = "gpt-5.6";
        chat.prompt(&[]);
        let shown = chat.tool("Taken.", &[picture(1)]).to_string();
        assert_eq!(
            shown.contains("tool: Taken. <breakpoint>"),
            is_known,
            "{shown}"
        );
    }
}
