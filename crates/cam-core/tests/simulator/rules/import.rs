//! An import takes past histories in by the rules of a request, and changes nothing that is known.

use cam_api::{AttachmentId, Status};
use cam_core::{
    exchange::{Environment, PastHistory, Replay, Replayed, Standing},
    storage::ConversationRows,
};
use cam_store::Forgetting;

use super::{statuses, strict};
use crate::{
    agent::{self, Agent, Answer, Item},
    chat::{Chat, id},
    picture::{Picture, picture},
};

/// Runs a script with each agent whose history files can be imported.
fn with_importable_agents(script: impl Fn(Chat)) {
    for agent in [Agent::Codex, Agent::ClaudeCode] {
        println!("{agent:?}");
        script(Chat::with(agent, strict()));
    }
}

/// The user plays a turn without `cam`.
fn direct_turn(chat: &mut Chat, files: &[Picture]) {
    let number = chat.machine.next_number();
    chat.history
        .push(Item::prompt(&format!("Prompt {number}."), files));
    chat.history.push(Item::Model(Answer {
        signature: format!("signature-{number:032}"),
        text: "Done.".to_owned(),
        ..Answer::default()
    }));
}

/// The agent compacts without `cam`. Returns the history that it had.
fn direct_compaction(chat: &mut Chat) -> Vec<Item> {
    let summary = Item::Summary(format!("Summary {}.", chat.machine.next_number()));
    std::mem::replace(&mut chat.history, vec![summary])
}

fn past_history(chat: &Chat, items: &[Item]) -> PastHistory {
    let session = &chat.session;
    let body = agent::body(session, items).to_string();
    PastHistory {
        agent: match session.agent {
            Agent::ClaudeCode => "claude",
            _ => "codex",
        },
        conversation: session.id.clone().unwrap(),
        parent: None,
        project: String::new(),
        format: session.agent.format(),
        body: chat.machine.disk.lift(&body),
    }
}

/// Imports these earlier histories and then the present one. Returns what became of the last.
fn import(chat: &mut Chat, earlier: &[&[Item]]) -> Replayed {
    let machine = chat.machine.clone();
    let mut environment = Environment {
        database: &machine.database,
        files: &mut &machine.disk,
        settings: machine.settings(),
        now: machine.now(),
        cache_time: machine.now(),
    };
    let mut replay = Replay::default();
    let mut outcome = Replayed::PassedOver;
    for items in earlier.iter().copied().chain([&chat.history[..]]) {
        let past = past_history(chat, items);
        outcome = replay.take(&past, true, &mut environment).unwrap();
    }
    let name = chat.session.id.as_deref().unwrap();
    let conversation = chat.read(|rows| rows.conversation_named(name));
    chat.key = conversation.map(|conversation| conversation.key);
    outcome
}

fn standings(chat: &Chat) -> Vec<Standing> {
    let survey = past_history(chat, &chat.history).survey(&chat.machine.database);
    survey
        .unwrap()
        .files
        .iter()
        .map(|file| file.standing)
        .collect()
}

/// Returns the subject of the picture that each ID stands for, in the order of the IDs.
fn subjects(chat: &Chat) -> Vec<(u32, u32)> {
    let snapshot = chat.snapshot();
    let subject_of = |id: AttachmentId| {
        let digest = snapshot.catalog.attachment(id).unwrap().digest;
        (id.number, chat.machine.disk.read(digest).unwrap().subject)
    };
    chat.attachments()
        .iter()
        .map(|shown| subject_of(shown.id))
        .collect()
}

#[test]
fn importing_twice_changes_nothing() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[1, 2].map(picture));
        let compacted = direct_compaction(&mut chat);
        direct_turn(&mut chat, &[picture(3)]);
        assert_eq!(standings(&chat), [Standing::New]);
        assert_eq!(import(&mut chat, &[&compacted]), Replayed::Imported);
        assert_eq!(subjects(&chat), [(1, 1), (2, 2), (3, 3)]);
        let shown =
            |chat: &Chat| format!("{:#?}\n{}", chat.attachments(), chat.conversation().turns);
        let first = shown(&chat);

        assert_eq!(standings(&chat), [Standing::Stored]);
        import(&mut chat, &[&compacted]);
        assert_eq!(shown(&chat), first);
    });
}

#[test]
fn a_live_conversation_keeps_its_ids_and_its_placeholders() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[picture(1)]);
        let compacted = direct_compaction(&mut chat);
        chat.turn(&[picture(2)]);
        let before = chat.turn(&[]);

        assert_eq!(import(&mut chat, &[&compacted]), Replayed::Added);
        assert_eq!(subjects(&chat), [(1, 2), (2, 1)]);
        let after = chat.prompt(&[]);
        assert_eq!(after.text("[IMG-001"), before.text("[IMG-001"));
        assert_eq!(chat.fetch("IMG-002").files(), [picture(1)]);
    });
}

#[test]
fn a_forgotten_picture_stays_forgotten() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[1, 2].map(picture));
        import(&mut chat, &[]);
        chat.forget(id("IMG-001"));

        assert_eq!(standings(&chat), [Standing::Forgotten, Standing::Stored]);
        import(&mut chat, &[]);
        assert_eq!(subjects(&chat), [(2, 2)]);
        chat.set_auto(false);
        assert_eq!(chat.prompt(&[]).files(), [picture(2)]);
        assert!(chat.call_fetch_tool(id("IMG-001")).is_err());
    });
}

#[test]
fn a_forgotten_conversation_stays_forgotten() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[picture(1)]);
        import(&mut chat, &[]);
        chat.machine
            .forget(&Forgetting::Conversation(chat.conversation().key));

        direct_turn(&mut chat, &[picture(2)]);
        assert_eq!(import(&mut chat, &[]), Replayed::PassedOver);
        assert!(!chat.conversation().is_listed);
        assert_eq!(subjects(&chat), []);
    });
}

#[test]
fn an_imported_conversation_resumes_without_duplicates() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[picture(1)]);
        direct_turn(&mut chat, &[picture(2)]);
        import(&mut chat, &[]);

        assert_eq!(chat.turn(&[picture(3)]).files(), [picture(3)]);
        assert_eq!(subjects(&chat), [(1, 1), (2, 2), (3, 3)]);
        let places = chat
            .attachments()
            .into_iter()
            .map(|shown| (shown.turn, shown.occurrences));
        assert_eq!(places.collect::<Vec<_>>(), [(1, 1), (2, 1), (3, 1)]);
        assert_eq!(
            statuses(&chat),
            [Status::LeftOut, Status::LeftOut, Status::Sent]
        );
    });
}

#[test]
fn an_interrupted_import_goes_on_without_duplicates() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[1, 2].map(picture));
        import(&mut chat, &[]);
        let compacted = direct_compaction(&mut chat);
        direct_turn(&mut chat, &[2, 3].map(picture));

        import(&mut chat, &[&compacted]);
        assert_eq!(subjects(&chat), [(1, 1), (2, 2), (3, 3)]);
        assert_eq!(chat.conversation().turns, 2);
    });
}

#[test]
fn what_was_compacted_before_the_import_is_in_the_index_and_can_be_fetched() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[picture(1)]);
        let first = direct_compaction(&mut chat);
        direct_turn(&mut chat, &[picture(2)]);
        let second = direct_compaction(&mut chat);
        direct_turn(&mut chat, &[]);
        import(&mut chat, &[&first, &second]);

        let resumed = chat.prompt(&[]);
        let index = resumed.text("[cam index]");
        assert!(
            index.contains("IMG-001") && index.contains("IMG-002"),
            "{index}"
        );
        assert_eq!(chat.fetch("IMG-001").files(), [picture(1)]);
    });
}

#[test]
fn a_forgotten_conversation_that_was_resumed_is_imported_only_after_an_undo() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[picture(1)]);
        let compacted = direct_compaction(&mut chat);
        chat.turn(&[]);
        chat.forget_whole();
        chat.turn(&[]);
        assert_eq!(import(&mut chat, &[&compacted]), Replayed::PassedOver);
        assert_eq!(subjects(&chat), []);

        chat.undo_forgetting(&[]);
        import(&mut chat, &[&compacted]);
        assert_eq!(subjects(&chat), [(1, 1)]);
    });
}

#[test]
fn a_compacted_picture_is_in_the_index_when_it_is_imported_again_after_an_undo() {
    with_importable_agents(|mut chat| {
        direct_turn(&mut chat, &[picture(1)]);
        let first = direct_compaction(&mut chat);
        direct_turn(&mut chat, &[picture(2)]);
        let second = direct_compaction(&mut chat);
        direct_turn(&mut chat, &[]);
        import(&mut chat, &[&first, &second]);
        chat.forget(id("IMG-001"));
        chat.undo_forgetting(&[]);
        import(&mut chat, &[&first, &second]);

        assert_eq!(subjects(&chat), [(2, 2), (3, 1)]);
        assert!(!statuses(&chat).contains(&Status::Abandoned));
        assert!(chat.prompt(&[]).text("[cam index]").contains("IMG-003"));
    });
}
