//! A picture that is still under discussion outlasts its turn.

use cam_api::{Action, WaitReason};
use cam_core::profiles::Rule;

use super::{strict, with_every_agent, with_every_agent_and};
use crate::{
    agent::Agent,
    chat::{Chat, id},
    machine::Config,
    picture::picture,
};

fn wait_reasons(chat: &Chat) -> Vec<Option<WaitReason>> {
    let attachments = chat.attachments();
    attachments.iter().map(|shown| shown.wait_reason).collect()
}

#[test]
fn an_upload_stays_while_the_model_asks_about_it() {
    with_every_agent(|mut chat| {
        chat.say("Build this.", &[picture(1)]);
        chat.reply("Tailwind?");
        assert_eq!(chat.estimate().sent, [id("IMG-001")]);
        assert_eq!(chat.say("Yes.", &[]).subjects(), [1]);
        assert_eq!(wait_reasons(&chat), [Some(WaitReason::Unfinished)]);
        chat.reply("**Which theme?**\n\n1. Dark\n2. Light");
        assert_eq!(chat.say("Dark.", &[]).subjects(), [1]);
        assert_eq!(chat.tool("Written.", &[]).subjects(), [1]);
        chat.reply("It is at /page?theme=dark, and uses `a ? b : c`.");
        assert!(chat.estimate().bytes < picture(1).bytes);
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn an_upload_stays_across_an_interrupt() {
    for agent in [Agent::Codex, Agent::CodexSocket, Agent::ClaudeCode] {
        let mut chat = Chat::new(agent);
        chat.say("Build this.", &[picture(1)]);
        chat.tool("Taken.", &[picture(3)]);
        chat.interrupt();
        assert_eq!(chat.say("Continue.", &[]).subjects(), [1]);
        chat.reply("Built.");
        assert_eq!(chat.turn(&[]).files(), []);
    }
}

#[test]
fn heavy_uploads_leave_in_spite_of_a_question() {
    with_every_agent(|mut chat| {
        chat.prompt(&[1, 2, 3].map(|subject| picture(subject).weighing(1_200_000)));
        chat.reply("Anything else?");
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn a_question_after_every_picture_does_not_keep_them_all() {
    with_every_agent(|mut chat| {
        for subject in 1..=5 {
            chat.take_a_break();
            let sent = chat.prompt(&[picture(subject)]);
            assert!(sent.files().len() <= 2, "{sent}");
            chat.reply("Anything else?");
        }
    });
}

#[test]
fn a_fetched_picture_stays_for_ten_turns() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[]);
        chat.fetch("IMG-001");
        chat.reply("Seen.");
        for _ in 0..10 {
            assert_eq!(chat.turn(&[]).subjects(), [1]);
            assert_eq!(wait_reasons(&chat), [Some(WaitReason::Fetched)]);
        }
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn a_picture_that_the_model_asked_for_stays_like_a_fetched_one() {
    with_every_agent(|mut chat| {
        chat.session.has_fetch_tool = false;
        chat.turn(&[picture(1)]);
        chat.prompt(&[]);
        chat.reply("I need IMG-001.");
        chat.turn(&[]);
        assert_eq!(chat.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn after_a_wrong_guess_pictures_of_that_kind_stay_until_newer_ones_come() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[]);
        chat.fetch("IMG-001");
        chat.reply("Seen.");
        chat.prompt(&[picture(2)]);
        chat.tool("Taken.", &[picture(3)]);
        chat.reply("Done.");
        assert_eq!(chat.turn(&[]).subjects(), [1, 2]);
        assert_eq!(wait_reasons(&chat)[1], Some(WaitReason::LikeFetched));
        chat.take_a_break();
        assert_eq!(chat.turn(&[picture(4)]).subjects(), [4]);
    });
}

#[test]
fn the_user_can_drop_what_is_still_sent_and_the_model_can_fetch_it() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        chat.tool(&super::filler(40_000), &[]);
        chat.reply("Anything else?");
        assert_eq!(chat.turn(&[]).subjects(), [1]);
        chat.select(Action::Drop, id("IMG-001"));
        assert_eq!(chat.prompt(&[]).files(), []);
        chat.fetch("IMG-001");
        chat.reply("Seen.");
        assert_eq!(chat.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn preferring_size_makes_everything_leave_at_the_next_prompt() {
    with_every_agent_and(strict(), |mut chat| {
        chat.prompt(&[picture(1)]);
        chat.tool(&super::filler(40_000), &[]);
        chat.reply("Tailwind?");
        assert_eq!(chat.prompt(&[]).files(), []);
        chat.fetch("IMG-001");
        chat.reply("Seen.");
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn a_picture_that_is_fetched_soon_returns_to_its_cached_place() {
    with_every_agent(|mut chat| {
        let photo = picture(1).sized(1920, 1080);
        let first = chat.say("What is this?", &[photo]);
        chat.reply("A harbour.");
        assert_eq!(chat.turn(&[]).files(), []);
        chat.prompt(&[]);
        let fetched = chat.fetch("IMG-001");
        let usage = chat.provider.borrow().receipts[3].usage;
        assert!((usage.input - usage.read).0 < 300, "{usage:?}");
        assert!(fetched.contents().starts_with(&first.contents()));
        assert_eq!(fetched.files(), [photo]);
        assert!(fetched.says("same picture as the one labelled IMG-001"));
        chat.reply("Three boats.");
        assert!(chat.turn(&[]).contents().starts_with(&fetched.contents()));
        assert_eq!(wait_reasons(&chat), [Some(WaitReason::Fetched)]);

        chat.select(Action::Drop, id("IMG-001"));
        let dropped = chat.turn(&[]);
        assert!(dropped.files().is_empty() && !dropped.says("same picture"));
    });
}

#[test]
fn the_pictures_that_left_together_return_together() {
    for agent in [Agent::Codex, Agent::ClaudeCode] {
        let mut chat = Chat::new(agent);
        let photos = [1, 2, 3].map(|subject| picture(subject).sized(1920, 1080));
        let first = chat.say("Which is best?", &photos);
        chat.reply("The second.");
        assert_eq!(chat.prompt(&[]).files(), []);
        let fetched = chat.fetch("IMG-002");
        assert!(fetched.contents().starts_with(&first.contents()));
        assert_eq!(fetched.files(), photos);
        assert_eq!(chat.fetch("IMG-003").files(), photos);
        chat.reply("It is sharper.");
        assert!(chat.turn(&[]).contents().starts_with(&fetched.contents()));
    }
}

#[test]
fn one_page_of_many_returns_alone() {
    with_every_agent(|mut chat| {
        let pages = [1, 2, 3, 4, 5, 6, 7].map(|subject| picture(subject).sized(1240, 1754));
        chat.turn(&pages);
        chat.prompt(&[]);
        assert_eq!(chat.fetch("IMG-002").subjects(), [2]);
    });
}

#[test]
fn a_picture_does_not_return_with_another_if_the_request_would_be_too_large() {
    let limit = Rule {
        images: Some(3),
        ..Rule::default()
    };
    let config = Config {
        endpoint_rules: vec![limit],
        ..Config::default()
    };
    let mut chat = Chat::with(Agent::ClaudeCode, config);
    chat.turn(&[1, 2].map(|subject| picture(subject).sized(1920, 1080)));
    chat.prompt(&[3, 4].map(|subject| picture(subject).sized(64, 64)));
    assert_eq!(chat.fetch("IMG-001").subjects(), [3, 4, 1]);
}

#[test]
fn a_wrong_guess_counts_also_if_the_fetch_comes_some_turns_later() {
    with_every_agent(|mut chat| {
        let heavy = |subject| picture(subject).weighing(1_400_000);
        chat.turn(&[heavy(1)]);
        chat.turn(&[]);
        chat.prompt(&[]);
        chat.fetch("IMG-001");
        chat.reply("Seen.");
        chat.turn(&[heavy(2)]);
        // There is no room for both, and the newer one is the likelier to be needed.
        assert!(chat.turn(&[]).subjects().contains(&2));
    });
}

#[test]
fn large_pictures_that_the_model_had_to_fetch_stay_too() {
    with_every_agent(|mut chat| {
        let large = |subject| picture(subject).sized(2000, 1500).weighing(2_500_000);
        chat.turn(&[large(1), large(2)]);
        assert_eq!(chat.prompt(&[]).files(), []);
        chat.fetch("IMG-001");
        chat.fetch("IMG-002");
        chat.reply("The first is sharper.");
        assert_eq!(chat.turn(&[]).subjects(), [1, 2]);
    });
}

#[test]
fn a_reference_stays_while_new_pictures_are_compared_with_it() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[picture(2)]);
        chat.fetch("IMG-001");
        chat.reply("Too dark.");
        // The later ones outgrow the budget, and must not take the reference with them.
        for subject in 3..10 {
            let sent = chat.turn(&[picture(subject).weighing(2_500_000)]);
            assert!(sent.subjects().contains(&1), "{subject}");
        }
    });
}

#[test]
fn a_large_picture_that_was_compared_only_once_gives_way_at_the_budget() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    let photo = |subject| picture(subject).sized(2000, 1500).weighing(2_500_000);
    chat.turn(&[photo(1)]);
    chat.prompt(&[photo(2)]);
    chat.fetch("IMG-001");
    chat.reply("Better.");
    chat.turn(&[photo(3)]);
    assert_eq!(chat.turn(&[photo(4)]).subjects(), [2, 1, 3, 4]);
    assert_eq!(chat.turn(&[photo(5)]).subjects(), [4, 5]);
}

#[test]
fn each_picture_stays_for_the_next_once_two_were_compared() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[picture(2)]);
        chat.fetch("IMG-001");
        chat.reply("Better.");
        chat.take_a_break();
        assert!(chat.turn(&[picture(3)]).subjects().contains(&2));
    });
}

#[test]
fn a_very_large_picture_stays_after_its_second_fetch() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1).sized(1024, 1536).weighing(3_500_000)]);
        for _ in 0..2 {
            assert_eq!(chat.prompt(&[]).files(), []);
            chat.fetch("IMG-001");
            chat.reply("Seen.");
        }
        assert_eq!(chat.turn(&[]).subjects(), [1]);
    });
}
