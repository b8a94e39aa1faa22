//! The same picture is sent once, unless its repetition is itself something to see.

use cam_api::Action;
use insta::assert_snapshot;

use super::{manual, with_every_agent, with_every_agent_and};
use crate::{
    agent::Agent,
    chat::{Chat, id},
    picture::picture,
};

#[test]
fn the_same_pixels_in_another_file_point_to_the_first() {
    let mut chat = Chat::new(Agent::Pi);
    assert_snapshot!(chat.prompt(&[picture(1), picture(1).weighing(50_000)]));
}

#[test]
fn a_tools_unchanged_screenshot_is_sent_again() {
    with_every_agent(|mut chat| {
        chat.prompt(&[]);
        chat.tool("Taken.", &[picture(1)]);
        assert_eq!(chat.tool("Taken.", &[picture(1)]).subjects(), [1, 1]);
    });
}

#[test]
fn earlier_turns_keep_the_copy_that_the_provider_has() {
    with_every_agent_and(manual(), |mut chat| {
        chat.turn(&[picture(1)]);
        assert_eq!(chat.turn(&[picture(1)]).subjects(), [1, 1]);
        let later = chat.turn(&[]);
        assert_eq!(later.subjects(), [1]);
        assert_eq!(later.text("[IMG-001"), "[IMG-001]");
        assert!(later.says("same picture as the one labelled IMG-001"));
    });
}

#[test]
fn no_pointer_outlives_the_copy_that_it_points_to() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1), picture(1)]);
        chat.select(Action::Pin, id("IMG-001"));
        assert!(chat.turn(&[]).says("same picture"));
        chat.select(Action::Unpin, id("IMG-001"));
        let later = chat.turn(&[]);
        assert_eq!(later.files(), []);
        assert!(!later.says("same picture"));
    });
}

#[test]
fn a_duplicate_that_waits_for_the_cache_goes_on_waiting() {
    with_every_agent_and(manual(), |mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[picture(1)]);
        chat.tool(&super::filler(40_000), &[]);
        chat.reply("Done.");
        assert_eq!(chat.turn(&[]).subjects(), [1, 1]);
        assert_eq!(chat.turn(&[]).subjects(), [1, 1]);
    });
}
