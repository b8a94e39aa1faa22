//! Pictures cross from one conversation to another only by the user's act.

use cam_api::Action;
use cam_core::access::Hidden;
use cam_store::Forgetting;
use insta::assert_snapshot;

use super::{manual, with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item, Purpose},
    chat::{Chat, id},
    machine::{MAX_IDLE, NotFetched},
    picture::picture,
    provider::refusals::refuse_if,
};

const STUDIO: &str = "/home/me/studio";

/// Returns a conversation whose first picture is pinned for the project, and whose second is not.
fn with_project_pin(chat: Chat) -> Chat {
    let mut chat = chat.working_in(STUDIO);
    chat.say("The secret plan.", &[1, 2].map(picture));
    chat.reply("[//]: # (cam IMG-001 character: Mira | red coat)\n\nSeen.");
    chat.star("IMG-001", true);
    chat
}

#[test]
fn what_the_model_reads_of_pictures_from_other_conversations() {
    let first = with_project_pin(Chat::new(Agent::Pi));
    let mut second = first.another();
    let opening = second.turn(&[]);
    second.attach(&first.stored("IMG-002"));
    let attached = second.turn(&[]);
    let later = second.turn(&[]);
    assert_snapshot!(format!("{opening}\n{attached}\n{later}"));
}

#[test]
fn a_project_pin_is_in_a_new_conversation_from_the_first_request_and_costs_no_cache() {
    with_every_agent(|chat| {
        let mut second = with_project_pin(chat).another();
        let first_request = second.turn(&[]);
        assert_eq!(first_request.subjects(), [1]);
        assert!(!first_request.says("secret plan"));
        let second_request = second.turn(&[]);
        assert!(
            second_request
                .contents()
                .starts_with(&first_request.contents())
        );
        assert!(second.turn(&[picture(3)]).says("[IMG-002]"));
        second.compact();
        assert_eq!(second.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn a_project_pin_waits_for_the_next_prompt_of_a_conversation_that_is_at_work() {
    for config in [manual(), Default::default()] {
        with_every_agent_and(config, |chat| {
            let mut busy = chat.another().working_in(STUDIO);
            busy.prompt(&[]);
            with_project_pin(chat);
            assert_eq!(busy.tool("Fine.", &[]).files(), []);
            busy.reply("Done.");
            assert_eq!(busy.turn(&[]).subjects(), [1]);
            assert_eq!(busy.turn(&[]).subjects(), [1]);
        });
    }
}

#[test]
fn a_project_pin_stays_out_of_other_projects_and_of_requests_for_a_title() {
    with_every_agent(|chat| {
        let first = with_project_pin(chat);
        let mut namesake = first.another().working_in("/home/you/studio");
        assert_eq!(namesake.turn(&[]).files(), []);

        let mut unstated = first.another();
        unstated.session.instructions = "Be brief.".to_owned();
        let words = format!("Look:\n{}", first.session.instructions);
        assert_eq!(unstated.say(&words, &[]).files(), []);

        if first.session.agent.labels_requests() {
            let mut second = first.another();
            second.say("Hello.", &[]);
            second.reply("Hello.");
            second.history = vec![Item::prompt("Hello.", &[])];
            assert_eq!(second.request(Purpose::Side).unwrap().files(), []);
        }
    });
}

#[test]
fn a_project_pin_can_be_dropped_for_one_conversation() {
    with_every_agent(|chat| {
        let mut first = with_project_pin(chat);
        let mut second = first.another();
        second.turn(&[]);
        second.select(Action::Unpin, id("IMG-001"));
        assert_eq!(second.turn(&[]).files(), []);
        assert_eq!(first.turn(&[]).subjects(), [1]);
        second.select(Action::Pin, id("IMG-001"));
        assert_eq!(second.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn an_attached_picture_goes_with_the_next_prompt_under_an_id_of_its_own() {
    with_every_agent(|mut first| {
        first.turn(&[picture(1)]);
        let mut second = first.another().working_in("/elsewhere");
        second.prompt(&[picture(2)]);
        assert_eq!(second.attach(&first.stored("IMG-001")), id("IMG-002"));
        assert_eq!(second.tool("Fine.", &[]).subjects(), [2]);
        second.reply("Done.");
        second.history.push(Item::prompt("Now.", &[]));
        second.request_and_lose_connection();
        assert_eq!(second.send().subjects(), [1]);
        second.reply("Done.");
        assert_eq!(second.turn(&[]).files(), []);
        second.prompt(&[]);
        assert_eq!(second.call_fetch_tool(id("IMG-002")), Ok(picture(1)));
    });
}

#[test]
fn dropping_an_attached_picture_takes_it_back() {
    let mut first = Chat::new(Agent::Codex);
    first.turn(&[picture(1)]);
    let mut second = first.another();
    second.turn(&[]);
    second.select(Action::Drop, second.attach(&first.stored("IMG-001")));
    assert_eq!(second.prompt(&[]).files(), []);
    assert!(second.call_fetch_tool(id("IMG-001")).is_err());
}

#[test]
fn forgetting_a_starred_picture_anywhere_takes_it_from_all_who_borrowed_it() {
    for is_forgotten_by_borrower in [false, true] {
        with_every_agent(|chat| {
            let first = with_project_pin(chat);
            let [mut second, mut third] = [first.another(), first.another()];
            second.turn(&[]);
            third.prompt(&[]);
            third.fetch("IMG-001");
            third.reply("Done.");
            let forgetter = if is_forgotten_by_borrower {
                &second
            } else {
                &first
            };
            let conversation = forgetter.conversation();
            let holders = first.read(|rows| rows.other_holders(&conversation, &[id("IMG-001")]));
            assert!(holders.leaves_library);
            assert!(holders.losing.iter().any(|one| Some(one.key) == third.key));
            forgetter.forget(id("IMG-001"));
            for mut chat in [second, third, first.another()] {
                let received = chat.turn(&[]);
                assert!(received.files().is_empty() && !received.says("Mira"));
            }
        });
    }
}

#[test]
fn forgetting_a_conversation_that_only_borrowed_a_picture_leaves_the_library_alone() {
    let first = with_project_pin(Chat::new(Agent::ClaudeCode));
    let mut second = first.another();
    second.turn(&[]);
    let forgetting = Forgetting::Conversation(second.conversation().key);
    first.machine.forget(&forgetting);
    assert_eq!(first.another().turn(&[]).subjects(), [1]);
}

#[test]
fn unstarring_ends_a_loan_but_takes_nothing_that_a_conversation_supplied_itself() {
    let first = with_project_pin(Chat::new(Agent::Codex));
    let [mut borrower, mut owner] = [first.another(), first.another()];
    borrower.turn(&[]);
    owner.turn(&[picture(1)]);
    first.unstar("IMG-001");
    let fetch = |chat: &Chat| chat.machine.look_up(&chat.conversation(), id("IMG-001"));
    assert_eq!(fetch(&borrower), Err(NotFetched::Hidden(Hidden::Forgotten)));
    assert_eq!(fetch(&owner), Ok(picture(1)));
    assert_eq!(fetch(&first), Ok(picture(1)));
    assert_eq!(borrower.turn(&[]).files(), []);

    first.star("IMG-001", true);
    assert!(borrower.turn(&[]).says("[IMG-002"));
}

#[test]
fn the_library_does_not_bring_back_what_a_conversation_has_forgotten() {
    let mut second = Chat::new(Agent::Codex).working_in(STUDIO);
    second.turn(&[picture(1)]);
    second.forget(id("IMG-001"));
    let first = with_project_pin(second.another());
    assert_eq!(second.turn(&[]).files(), []);
    let starred = first.stored("IMG-001");
    assert!(
        second
            .receive(|receiver| receiver.borrow(&starred))
            .is_none()
    );
    second.attach(&starred);
    assert_eq!(second.turn(&[]).subjects(), [1]);
}

/// Returns a conversation whose model has found a starred picture in its first turn, as IMG-001.
fn with_found_picture(chat: Chat) -> Chat {
    let mut first = chat.working_in(STUDIO);
    first.turn(&[picture(1)]);
    first.star("IMG-001", false);
    let mut second = first.another();
    second.prompt(&[]);
    let starred = first.stored("IMG-001");
    second.receive(|receiver| receiver.borrow(&starred));
    second.reply("There is one.");
    second
}

#[test]
fn a_picture_that_a_search_has_only_listed_belongs_to_no_turn_until_it_is_pinned() {
    let mut chat = with_found_picture(Chat::new(Agent::Codex));
    chat.turn(&[picture(2)]);
    let turns = || Vec::from_iter(chat.snapshot().attachments_by_turn());
    let own = (2, [id("IMG-002")].into());
    assert_eq!(turns(), std::slice::from_ref(&own));
    chat.select(Action::Pin, id("IMG-001"));
    assert_eq!(turns(), [(1, [id("IMG-001")].into()), own]);
}

#[test]
fn a_pin_on_a_picture_from_the_library_sends_it_from_the_next_prompt_on() {
    for is_fetched in [false, true] {
        with_every_agent(|chat| {
            let mut chat = with_found_picture(chat);
            if is_fetched {
                chat.prompt(&[]);
                chat.fetch("IMG-001");
                chat.reply("Seen.");
            }
            // A fetched picture stays for some turns by itself.
            for _ in 0..10 {
                chat.take_a_break();
                chat.turn(&[]);
            }
            assert_eq!(chat.turn(&[]).files(), []);
            chat.select(Action::Pin, id("IMG-001"));
            let pinned = chat.turn(&[]);
            assert_eq!(pinned.subjects(), [1]);
            assert!(chat.turn(&[]).contents().starts_with(&pinned.contents()));
            chat.compact();
            assert_eq!(chat.turn(&[]).subjects(), [1]);
            chat.select(Action::Unpin, id("IMG-001"));
            assert_eq!(chat.turn(&[]).files(), []);
        });
    }
}

#[test]
fn a_starred_picture_outlives_the_rest_of_its_conversation() {
    with_every_agent(|chat| {
        let mut first = with_project_pin(chat);
        first.machine.wait(MAX_IDLE);
        assert_eq!(first.machine.expire(), 1);
        assert_eq!(first.machine.expire(), 0);
        assert_eq!(first.attachments().len(), 1);
        assert_eq!(first.another().turn(&[]).subjects(), [1]);
        first.connection = Default::default();
        let resumed = first.turn(&[]);
        assert_eq!(resumed.subjects(), [1]);
        assert!(resumed.says("[IMG-003 left out"));
    });
}

#[test]
fn an_uncheck_outlives_expiry_beside_a_star_or_a_loan() {
    let mut first = with_project_pin(Chat::with(Agent::Codex, manual()));
    let mut second = first.another();
    second.turn(&[picture(3)]);
    first.select(Action::Uncheck, id("IMG-001"));
    second.select(Action::Uncheck, id("IMG-002"));
    first.machine.wait(MAX_IDLE);
    first.machine.expire();
    assert_eq!(first.turn(&[]).subjects(), [2]);
    assert_eq!(second.turn(&[]).subjects(), [1]);
}

#[test]
fn a_file_of_instructions_cannot_choose_the_project() {
    with_every_agent(|chat| {
        let first = with_project_pin(chat);
        let mut other = first.another().working_in("/home/me/other");
        other.session.instructions += &format!("\n# AGENTS.md\n{}", first.session.instructions);
        assert_eq!(other.turn(&[]).files(), []);
    });
}

#[test]
fn what_cam_would_add_gives_way_where_the_context_is_too_small() {
    with_every_agent(|chat| {
        let mut second = with_project_pin(chat).another();
        let error = "The request exceeds the available context size.";
        second.refuse(refuse_if(400, error, |request| !request.files().is_empty()));
        assert!(second.turn(&[]).says("[IMG-001 left out"));
        second.turn(&[]);
        assert_eq!(second.attempts.len(), 1);
    });
}

#[test]
fn a_note_does_not_bring_the_ids_of_its_own_conversation() {
    let mut first = Chat::new(Agent::Pi).working_in(STUDIO);
    first.say("Two.", &[1, 2].map(picture));
    first.reply(
        "[//]: # (cam IMG-002 character: Mira | coat of IMG-001, from IMG-2045.jpg)\n\nSeen.",
    );
    let mut second = first.another();
    second.turn(&[]);
    second.attach(&first.stored("IMG-002"));
    let note = second.stored("IMG-001").note.unwrap();
    assert_eq!(note.text, "coat of IMG-?, from IMG-2045.jpg");
}

#[test]
fn a_borrowers_own_tool_output_outlives_an_unstar_but_not_a_forgetting() {
    for is_forgotten in [false, true] {
        let first = with_project_pin(Chat::new(Agent::Codex));
        let mut second = first.another();
        second.prompt(&[]);
        second.tool("Read.", &[picture(1)]);
        second.reply("Done.");
        second.set_auto(false);
        if is_forgotten {
            first.forget(id("IMG-001"));
        } else {
            first.unstar("IMG-001");
        }
        assert_eq!(second.prompt(&[]).files().is_empty(), is_forgotten);
        assert_eq!(second.call_fetch_tool(id("IMG-001")).is_err(), is_forgotten);
    }
}
