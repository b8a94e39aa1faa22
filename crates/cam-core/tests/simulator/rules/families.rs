//! Forks and subagents share their parent's attachments, and other conversations never do.

use cam_api::{Action, Relation};
use serde_json::json;

use super::{manual, with_every_agent};
use crate::{
    agent::{Agent, Item, Origin},
    chat::{Chat, id},
    machine::{MAX_IDLE, NotFetched},
    picture::picture,
};

#[test]
fn a_fork_reads_what_its_parent_would_and_then_makes_its_own_choices() {
    with_every_agent(|mut parent| {
        parent.turn(&[1, 2].map(picture));
        parent.select(Action::Pin, id("IMG-001"));
        parent.turn(&[]);
        let mut fork = parent.fork();
        let in_fork = fork.say("Go on.", &[]);
        assert_eq!(in_fork.contents(), parent.say("Go on.", &[]).contents());
        assert_eq!(fork.conversation().relation, Relation::Fork);

        fork.select(Action::Unpin, id("IMG-001"));
        assert!(fork.tool("Taken.", &[picture(3)]).says("[IMG-003]"));
        let in_parent = parent.tool("Taken.", &[picture(4)]);
        assert_eq!(in_parent.subjects(), [1, 4]);
        assert!(in_parent.says("[IMG-004]"));
    });
}

const DESCRIPTION: &str = "It shows a white lighthouse\non a rock, at dusk.";

/// Plays one turn of Gemini CLI, whose forks name no parent and whose replies have no ids.
fn describe(chat: &mut Chat, reply: &str) {
    chat.say("Look.", &[picture(1)]);
    chat.reply(reply);
}

/// Continues a copy of the history, and returns how `cam` has related it to the others.
fn relation_of_copy(chat: &Chat) -> Relation {
    let mut copy = chat.another();
    copy.history = chat.history.clone();
    copy.turn(&[]);
    copy.conversation().relation
}

#[test]
fn a_fork_that_names_no_parent_is_known_by_the_words_of_the_model() {
    let mut parent = Chat::new(Agent::GeminiCli);
    describe(&mut parent, DESCRIPTION);
    parent.select(Action::Pin, id("IMG-001"));
    let mut fork = parent.another();
    fork.history = parent.history.clone();
    parent.turn(&[picture(2)]);
    let in_fork = fork.turn(&[picture(3)]);
    assert_eq!(in_fork.subjects(), [1, 3]);
    assert!(in_fork.says("[IMG-003]"));
}

#[test]
fn a_reply_that_any_conversation_could_have_had_makes_no_family() {
    let mut chat = Chat::new(Agent::GeminiCli);
    describe(&mut chat, "Done.");
    assert_eq!(relation_of_copy(&chat), Relation::Root);
}

#[test]
fn a_history_that_only_begins_like_another_makes_no_family() {
    let mut chat = Chat::new(Agent::GeminiCli);
    describe(&mut chat, DESCRIPTION);
    chat.history.push(Item::prompt("Sent without cam.", &[]));
    chat.history.push(Item::Model(Default::default()));
    assert_eq!(relation_of_copy(&chat), Relation::Root);
}

/// Does as [`relation_of_copy`] for an agent that shows the fork. Its last reply is unknown to `cam`.
fn relation_of_shown_fork(chat: &Chat) -> Relation {
    let mut fork = chat.another();
    fork.session.origin = Origin::UnnamedFork;
    fork.history = chat.history.clone();
    fork.history.push(Item::prompt("Sent without cam.", &[]));
    fork.history.push(Item::Model(Default::default()));
    fork.turn(&[]);
    fork.conversation().relation
}

#[test]
fn a_fork_is_known_by_an_earlier_reply_only_if_that_has_words_and_follows_an_attachment() {
    let mut greeted = Chat::new(Agent::GeminiCli);
    greeted.say("Hi.", &[]);
    greeted.reply("Hello! What would you like to work on today?");
    assert_eq!(relation_of_shown_fork(&greeted), Relation::Root);

    for (reply, relation) in [("", Relation::Root), (DESCRIPTION, Relation::Fork)] {
        let mut chat = Chat::new(Agent::GeminiCli);
        describe(&mut chat, reply);
        assert_eq!(relation_of_shown_fork(&chat), relation);
    }
}

#[test]
fn words_that_two_families_have_received_lead_to_neither() {
    let mut first = Chat::new(Agent::GeminiCli);
    describe(&mut first, DESCRIPTION);
    describe(&mut first.another(), DESCRIPTION);
    assert_eq!(relation_of_copy(&first), Relation::Root);
}

#[test]
fn a_subagent_fetches_its_parents_pictures_and_follows_its_unchecks() {
    for agent in [Agent::Codex, Agent::ClaudeCode] {
        let mut parent = Chat::with(agent, manual());
        parent.turn(&[1, 2].map(picture));
        parent.select(Action::Uncheck, id("IMG-002"));
        let mut child = parent.subagent();
        assert_eq!(child.prompt(&[picture(2)]).files(), []);
        assert_eq!(child.fetch("IMG-001").subjects(), [1]);
    }
}

#[test]
fn a_subagent_that_is_not_slimmed_loses_only_what_is_hidden() {
    let mut parent = Chat::new(Agent::Codex);
    parent.turn(&[picture(1)]);
    parent.change_selection(|selection| selection.set_auto_children(false));
    let mut child = parent.subagent();
    child.turn(&[1, 2].map(picture));
    assert_eq!(child.turn(&[]).body, child.sent_by_agent);
    parent.forget(id("IMG-001"));
    assert_eq!(child.turn(&[]).subjects(), [2]);
}

#[test]
fn equal_pictures_and_words_do_not_make_a_family() {
    with_every_agent(|mut first| {
        first.say("Look.", &[picture(1)]);
        first.tool("Taken.", &[picture(2)]);
        let mut second = first.another();
        second.say("Look.", &[picture(1)]);
        let fetched = second.call_fetch_tool(id("IMG-002"));
        assert_eq!(fetched, Err(NotFetched::UnknownId));
    });
}

#[test]
fn a_conversation_without_an_id_is_known_by_its_history_and_its_summary() {
    let mut chat = Chat::new(Agent::GeminiCli);
    chat.session.id = None;
    chat.turn(&[picture(1)]);
    let key = chat.key;
    assert!(chat.turn(&[picture(2)]).says("[IMG-002]"));
    chat.compact();
    assert!(chat.turn(&[picture(3)]).says("[IMG-003]"));
    assert_eq!(chat.key, key);
}

#[test]
fn a_fetch_that_was_served_does_not_make_the_next_conversations_ambiguous() {
    let first = Chat::new(Agent::Pi);
    for subject in [1, 3] {
        let mut chat = first.another();
        chat.prompt(&[picture(subject)]);
        assert_eq!(chat.call_fetch_tool(id("IMG-001")), Ok(picture(subject)));
    }
}

#[test]
fn a_fetch_that_two_conversations_await_is_not_guessed() {
    let mut first = Chat::new(Agent::Pi);
    let mut second = first.another();
    first.prompt(&[picture(1)]);
    second.prompt(&[picture(3)]);
    first.call("cam_view_image", json!({"ids": ["IMG-001"]}));
    let fetched = second.call_fetch_tool(id("IMG-001"));
    assert_eq!(fetched, Err(NotFetched::NoCaller));
}

#[test]
fn expiry_spares_a_conversation_that_is_being_answered() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.another().turn(&[picture(3)]);
        chat.machine.wait(MAX_IDLE);
        chat.prompt(&[]);
        assert_eq!(chat.machine.expire(), 1);
        assert_eq!(chat.fetch("IMG-001").subjects(), [1]);
    });
}

#[test]
fn a_subagent_gets_what_the_user_has_uploaded_again_in_its_parent() {
    for agent in [Agent::Codex, Agent::ClaudeCode] {
        let mut parent = Chat::with(agent, manual());
        parent.turn(&[picture(1)]);
        parent.select(Action::Uncheck, id("IMG-001"));
        let mut child = parent.subagent();
        child.turn(&[]);
        parent.turn(&[picture(1)]);
        child.prompt(&[]);
        assert_eq!(child.fetch("IMG-001").subjects(), [1]);
    }
}

#[test]
fn a_prompt_in_a_second_terminal_costs_the_first_no_pin_and_no_index() {
    let mut first = Chat::new(Agent::ClaudeCode);
    first.turn(&[]);
    let mut second = first.clone();
    first.turn(&[1, 2].map(picture));
    first.select(Action::Pin, id("IMG-001"));
    second.turn(&[]);
    first.compact();
    let received = first.prompt(&[]);
    assert_eq!(received.subjects(), [1]);
    assert!(received.says("IMG-002"));
}
