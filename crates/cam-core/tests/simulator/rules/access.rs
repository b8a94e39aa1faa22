//! What the user has unchecked or forgotten does not reach the model.

use cam_api::Action;
use cam_core::{access::Hidden, say, strings::Language, wording::Wording};
use insta::assert_snapshot;

use super::{manual, with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item, Part},
    chat::{Chat, id},
    machine::NotFetched,
    picture::picture,
};

#[test]
fn what_the_model_reads_of_hidden_pictures() {
    let mut chat = Chat::with(Agent::Pi, manual());
    chat.turn(&[1, 2, 3].map(picture));
    chat.select(Action::Uncheck, id("IMG-001"));
    chat.forget(id("IMG-002"));
    let before = chat.turn(&[]);
    chat.compact();
    let after = chat.turn(&[]);
    assert_snapshot!(format!("{before}\n{after}"));
}

#[test]
fn an_uncheck_hides_a_picture_and_its_fetched_copy_until_it_is_checked() {
    with_every_agent_and(manual(), |mut chat| {
        chat.prompt(&[picture(1)]);
        assert_eq!(chat.fetch("IMG-001").subjects(), [1, 1]);
        chat.select(Action::Uncheck, id("IMG-001"));
        assert_eq!(chat.tool("Fine.", &[]).files(), []);
        let refused = Err(NotFetched::Hidden(Hidden::Unchecked));
        assert_eq!(chat.call_fetch_tool(id("IMG-001")), refused);
        chat.select(Action::Check, id("IMG-001"));
        assert_eq!(chat.send().subjects(), [1, 1]);
    });
}

#[test]
fn checks_count_only_without_auto_select_and_pins_only_with_it() {
    with_every_agent(|mut chat| {
        chat.turn(&[1, 2].map(picture));
        chat.select(Action::Pin, id("IMG-001"));
        chat.select(Action::Uncheck, id("IMG-001"));
        assert_eq!(chat.turn(&[]).subjects(), [1]);
        chat.set_auto(false);
        assert_eq!(chat.turn(&[]).subjects(), [2]);
        chat.set_auto(true);
        assert_eq!(chat.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn a_picture_that_was_unchecked_and_sent_again_outlives_a_compaction() {
    with_every_agent_and(manual(), |mut chat| {
        chat.turn(&[picture(1)]);
        chat.select(Action::Uncheck, id("IMG-001"));
        assert_eq!(chat.turn(&[picture(1)]).files(), [picture(1)]);
        chat.compact();
        assert_eq!(chat.turn(&[]).files(), [picture(1)]);
        chat.select(Action::Uncheck, id("IMG-001"));
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn an_uncheck_holds_when_the_next_prompt_joins_one_that_had_no_reply() {
    with_every_agent_and(manual(), |mut chat| {
        chat.say("Look.", &[1, 3].map(picture));
        chat.select(Action::Uncheck, id("IMG-001"));
        let Item::User(parts) = &mut chat.history[0] else {
            panic!("the history begins with the prompt");
        };
        parts.push(Part::Text("Only the second.".to_owned()));
        assert_eq!(chat.send().files(), [picture(3)]);
        chat.rewind();
        let sent = chat.say("Rewound, and sent anew.", &[picture(1)]);
        assert_eq!(sent.files(), [picture(1)]);
    });
}

#[test]
fn only_the_user_brings_a_forgotten_picture_back() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        chat.forget(id("IMG-001"));
        assert_eq!(chat.tool("Taken.", &[picture(1)]).files(), []);
        let refused = Err(NotFetched::Hidden(Hidden::Forgotten));
        assert_eq!(chat.call_fetch_tool(id("IMG-001")), refused);
        chat.send();
        chat.reply("Done.");
        let again = chat.prompt(&[picture(1)]);
        assert_eq!(again.files(), [picture(1)]);
        assert!(again.says("[IMG-002]"));
    });
}

#[test]
fn forgetting_takes_the_note_with_it() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        chat.reply("[//]: # (cam IMG-001 document: Passport | number 123)\n\nSeen.");
        chat.turn(&[picture(2)]);
        chat.compact();
        assert!(chat.turn(&[]).says("Passport"));
        chat.forget(id("IMG-001"));
        let after = chat.turn(&[]);
        assert!(!after.says("Passport") && after.says("IMG-002"));
    });
}

#[test]
fn the_text_that_was_fetched_of_an_attachment_is_hidden_with_it() {
    for language in [Language::En, Language::Zh] {
        let strings = &Wording::of(language).strings;
        let page = say!(strings, "tool-text-page", id = "IMG-001", page = 2);
        for heading in [
            say!(strings, "tool-page-text", id = "IMG-001", page = 12),
            say!(strings, "tool-text", id = "IMG-001"),
            say!(strings, "tool-text", id = page),
        ] {
            with_every_agent(|mut chat| {
                chat.prompt(&[1, 2].map(picture));
                chat.tool(&format!("Before.\n{heading}\nA \"pin\" \\ 4711"), &[]);
                chat.tool(&format!("{}\nHarmless", heading.replace("001", "002")), &[]);
                chat.forget(id("IMG-001"));
                for is_store_failing in [false, true] {
                    chat.machine.database.fails_reads.set(is_store_failing);
                    let body = chat.tool("Fine.", &[]).body;
                    assert!(!body.contains("4711") && body.contains("Before."), "{body}");
                    assert!(is_store_failing || body.contains("Harmless"));
                }
            });
        }
    }
}

#[test]
fn the_line_that_a_search_gave_for_an_attachment_is_hidden_with_it() {
    for language in [Language::En, Language::Zh] {
        with_every_agent(|mut chat| {
            let heading = say!(Wording::of(language).strings, "tool-found");
            let hits = "IMG-001 upload, note \"pin 4711\"\nIMG-002 upload, note \"Harmless\"";
            chat.prompt(&[1, 2].map(picture));
            chat.tool(&format!("{heading}\n{hits}"), &[]);
            chat.forget(id("IMG-001"));
            let body = chat.tool("Fine.", &[]).body;
            assert!(
                !body.contains("4711") && body.contains("Harmless"),
                "{body}"
            );
        });
    }
}
