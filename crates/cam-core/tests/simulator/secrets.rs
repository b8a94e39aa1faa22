//! Seeded random lives in which the user hides pictures in every way, and the store fails at any
//! moment. Every byte that goes upstream is searched for what is hidden.
//!
//! `CAM_SIM_SEEDS` says which seeds to play, as for the other random lives.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use cam_api::Action;
use cam_core::{state::Conversation, storage::AttachmentRows};
use cam_store::Forgetting;
use fastrand::Rng;

use crate::{
    agent::{Agent, Item, Origin},
    chat::{Chat, id},
    machine::{Config, MAX_IDLE},
    picture::{Encoding, Picture, picture},
    random::seeds,
    transport::Connection,
};

const MAX_STEPS: usize = 16;
/// With so few subjects, what is hidden often comes again.
const SUBJECTS: u32 = 8;
/// The same pixels come in each of these, as files with other bytes.
const ENCODINGS: [Encoding; 2] = [Encoding::Png, Encoding::Bitmap];

#[test]
fn nothing_hidden_goes_upstream() {
    let mut guarded_requests = 0;
    for seed in seeds(0..20) {
        let mut life = Life::new(seed);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| life.play())) {
            println!("Seed {seed}, with {:?}:", life.chat().session.agent);
            println!("{}", life.log.join("\n"));
            resume_unwind(panic);
        }
        guarded_requests += life.guarded_requests;
    }
    println!("{guarded_requests} requests had a hidden picture in their history.");
    assert!(guarded_requests > 0);
}

struct Life {
    random: Rng,
    terminals: Vec<Terminal>,
    /// The index of the terminal that the user is at.
    current: usize,
    /// The subjects that were forgotten everywhere.
    banned: BTreeSet<u32>,
    /// How many requests had something hidden to keep out.
    guarded_requests: usize,
    log: Vec<String>,
}

#[derive(Clone)]
struct Terminal {
    chat: Chat,
    /// The subjects that must not be sent from here.
    hidden: BTreeSet<u32>,
}

/// The ways in which the store fails during a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fault {
    None,
    Writes,
    ReadsAndWrites,
}

impl Life {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let config = Config {
            auto: random.u32(..4) == 0,
            ..Config::default()
        };
        let terminal = Terminal {
            chat: Chat::with(random.choice(Agent::ALL).unwrap(), config).working_in("/project"),
            hidden: BTreeSet::new(),
        };
        Self {
            random,
            terminals: vec![terminal],
            current: 0,
            banned: BTreeSet::new(),
            guarded_requests: 0,
            log: Vec::new(),
        }
    }

    fn play(&mut self) {
        self.turn(Fault::None);
        for _ in 0..self.random.usize(2..MAX_STEPS) {
            match self.random.u32(..26) {
                0..4 => self.forget_one(),
                4..7 => self.uncheck(),
                7 => self.forget_conversation(),
                8 => self.forget_all(),
                9 => self.expire(),
                10 | 11 => self.fork(),
                12 | 13 => self.copy_without_a_trace(),
                14 => self.start_subagent(),
                15 => self.compact(),
                16 | 17 => self.switch_terminal(),
                18..21 => self.pin_for_project(),
                21 => self.attach(),
                22 => self.toggle_pause(),
                23 => self.start_another(),
                _ => {}
            }
            let faults = [
                Fault::None,
                Fault::None,
                Fault::Writes,
                Fault::ReadsAndWrites,
            ];
            let fault = self.random.choice(faults).unwrap();
            self.turn(fault);
            // The user can act only on a conversation that the store knows.
            if fault != Fault::None {
                self.turn(Fault::None);
            }
        }
    }

    fn chat(&mut self) -> &mut Chat {
        &mut self.terminals[self.current].chat
    }

    fn is_in_subagent(&mut self) -> bool {
        matches!(self.chat().session.origin, Origin::Subagent(_))
    }

    fn some_pictures(&mut self) -> Vec<Picture> {
        let mut pictures = Vec::new();
        for _ in 0..self.random.usize(..3) {
            let is_twin = self.random.u32(..4) == 0;
            let original = picture(self.random.u32(..SUBJECTS));
            pictures.push(original.encoded_as(ENCODINGS[usize::from(is_twin)]));
        }
        pictures
    }

    fn turn(&mut self, fault: Fault) {
        let machine = self.chat().machine.clone();
        machine.database.fails_writes.set(fault != Fault::None);
        machine
            .database
            .fails_reads
            .set(fault == Fault::ReadsAndWrites);

        let mut uploads = self.some_pictures();
        // Each upload takes a choice back, so they must not be too many.
        if !self.log.is_empty() && self.random.bool() {
            uploads.clear();
        }
        if !self.is_in_subagent() {
            // Whether a relative's upload lifts a choice is for other tests to say.
            for terminal in &mut self.terminals {
                terminal
                    .hidden
                    .retain(|subject| uploads.iter().all(|file| file.subject != *subject));
            }
        }
        let outputs = self.some_pictures();
        self.log.push(format!(
            "turn ({fault:?}) with {uploads:?}, and from a tool {outputs:?}"
        ));
        self.chat().prompt(&uploads);
        self.check();
        if !outputs.is_empty() {
            self.chat().tool("Here.", &outputs);
            self.check();
        }
        self.chat().reply("Done.");
        machine.database.fails_writes.set(false);
        machine.database.fails_reads.set(false);
    }

    fn check(&mut self) {
        let Terminal { chat, hidden } = &self.terminals[self.current];
        let mut has_hidden = false;
        for &subject in hidden.union(&self.banned) {
            let mut in_history = chat.history.iter().flat_map(Item::files);
            has_hidden |= in_history.any(|file| file.subject == subject);
            for attempt in &chat.attempts {
                // A socket's server may hold a picture that is not in this attempt's bytes.
                assert!(
                    !attempt.subjects().contains(&subject),
                    "{subject} is visible:\n{attempt}"
                );
                for encoding in ENCODINGS {
                    let base64 = picture(subject).encoded_as(encoding).base64();
                    assert!(
                        !attempt.body.contains(&base64),
                        "{subject} was sent:\n{attempt}"
                    );
                }
            }
        }
        self.guarded_requests += usize::from(has_hidden);
    }

    /// Returns the attachments that the panel lists, each with its subject.
    fn listed(&mut self) -> Vec<(cam_api::AttachmentId, u32)> {
        let chat = self.chat();
        let family = chat.conversation().family;
        let subject_of = |shown: cam_api::Attachment| {
            let stored = chat.read(|rows| rows.attachment(family, shown.id.number));
            let file = chat.machine.disk.read(stored.unwrap().digest).unwrap();
            (shown.id, file.subject)
        };
        chat.attachments().into_iter().map(subject_of).collect()
    }

    fn hide_where(&mut self, subject: u32, is_concerned: impl Fn(&Conversation) -> bool) {
        for terminal in &mut self.terminals {
            if is_concerned(&terminal.chat.conversation()) {
                terminal.hidden.insert(subject);
            }
        }
    }

    fn forget_one(&mut self) {
        let listed = self.listed();
        let Some((id, subject)) = self.random.choice(listed) else {
            return;
        };
        let key = self.chat().conversation().key;
        let family = self.chat().conversation().family;
        if self.random.u32(..6) == 0 {
            self.log.push(format!("forget {id} ({subject}) everywhere"));
            self.chat()
                .machine
                .forget(&Forgetting::Everywhere(key, vec![id]));
            self.banned.insert(subject);
            return;
        }
        self.log.push(format!("forget {id} ({subject})"));
        self.chat().forget(id);
        self.hide_where(subject, |other| other.family == family);
    }

    fn uncheck(&mut self) {
        let conversation = self.chat().conversation();
        let listed = self.listed();
        let Some((id, subject)) = self.random.choice(listed) else {
            return;
        };
        if conversation.selection.auto {
            return;
        }
        self.log.push(format!("uncheck {id} ({subject})"));
        for twin in self
            .chat()
            .read(|rows| rows.with_twins(conversation.family, &[id]))
        {
            self.chat().select(Action::Uncheck, twin);
        }
        self.hide_where(subject, |other| other.owner == conversation.owner);
    }

    fn forget_conversation(&mut self) {
        let conversation = self.chat().conversation();
        if conversation.is_child() {
            return;
        }
        self.log.push("forget the conversation".to_owned());
        for (_, subject) in self.listed() {
            self.hide_where(subject, |other| other.owner == conversation.key);
        }
        self.chat()
            .machine
            .forget(&Forgetting::Conversation(conversation.key));
    }

    fn forget_all(&mut self) {
        self.log.push("forget all".to_owned());
        let family = self.chat().conversation().family;
        for (_, subject) in self.listed() {
            self.hide_where(subject, |other| other.family == family);
        }
        self.chat().machine.forget(&Forgetting::Everything);
    }

    fn expire(&mut self) {
        self.log.push("expire".to_owned());
        self.chat().machine.wait(MAX_IDLE);
        self.chat().machine.expire();
        for terminal in &mut self.terminals {
            terminal.chat.connection = Connection::default();
        }
    }

    fn fork(&mut self) {
        if !self.is_in_subagent() {
            self.log.push("fork".to_owned());
            let chat = self.chat().fork();
            self.open_copy(chat);
        }
    }

    /// The copy names no parent, and holds nothing that the provider issued.
    fn copy_without_a_trace(&mut self) {
        self.log.push("copy".to_owned());
        let mut chat = self.chat().another();
        for item in self.chat().history.clone() {
            if let Item::User(_) = item {
                chat.history.push(item);
                chat.history.push(Item::Model(Default::default()));
            }
        }
        self.open_copy(chat);
    }

    /// What a copy has to keep out is what is hidden in the history that it was given.
    fn open_copy(&mut self, chat: Chat) {
        let files = chat.history.iter().flat_map(Item::files);
        let mut hidden: BTreeSet<u32> = files.map(|file| file.subject).collect();
        hidden.retain(|subject| self.terminals[self.current].hidden.contains(subject));
        self.current = self.terminals.len();
        self.terminals.push(Terminal { chat, hidden });
    }

    fn start_subagent(&mut self) {
        if self.is_in_subagent() || !self.chat().session.agent.labels_requests() {
            return;
        }
        let is_managed = self.random.bool();
        self.log.push(format!("subagent, managed: {is_managed}"));
        self.chat()
            .change_selection(|selection| selection.set_auto_children(is_managed));
        let chat = self.chat().subagent();
        let hidden = self.terminals[self.current].hidden.clone();
        self.current = self.terminals.len();
        self.terminals.push(Terminal { chat, hidden });
    }

    fn start_another(&mut self) {
        self.log.push("another conversation".to_owned());
        let chat = self.chat().another();
        self.open_copy(chat);
    }

    /// A pin for the project lifts nothing that any conversation has hidden.
    fn pin_for_project(&mut self) {
        let listed = self.listed();
        if let Some((id, subject)) = self.random.choice(listed) {
            self.log
                .push(format!("pin {id} ({subject}) for the project"));
            self.chat().star(&id.to_string(), true);
        }
    }

    /// Attaching is the user's act, like an upload.
    fn attach(&mut self) {
        let listed = self.listed();
        let Some((id, subject)) = self.random.choice(listed) else {
            return;
        };
        let attachment = self.chat().stored(&id.to_string());
        self.switch_terminal();
        if !self.chat().conversation().is_listed {
            return;
        }
        self.log.push(format!("attach {subject}"));
        self.chat().attach(&attachment);
        for terminal in &mut self.terminals {
            terminal.hidden.remove(&subject);
        }
    }

    fn toggle_pause(&mut self) {
        let is_paused = !self.chat().conversation().is_paused;
        self.log.push(format!("paused: {is_paused}"));
        self.chat()
            .change_selection(|selection| selection.set_paused(is_paused));
    }

    fn compact(&mut self) {
        self.log.push("compact".to_owned());
        self.chat().compact();
    }

    fn switch_terminal(&mut self) {
        self.current = self.random.usize(..self.terminals.len());
        self.log.push(format!("go to terminal {}", self.current));
    }
}

#[test]
fn a_forgetting_that_was_taken_back_does_not_outweigh_a_later_one_of_a_twin() {
    let original = picture(1);
    let mut chat = Chat::new(Agent::Codex);
    chat.turn(&[original]);
    chat.forget(id("IMG-001"));
    chat.turn(&[original]);
    chat.compact();
    chat.turn(&[]);
    chat.machine.wait(MAX_IDLE + MAX_IDLE);
    assert_eq!(chat.machine.expire(), 1);
    chat.turn(&[original.encoded_as(Encoding::Bitmap)]);
    chat.machine.forget(&Forgetting::Everything);
    chat.prompt(&[]);
    assert_eq!(chat.tool("Here.", &[original]).subjects(), [0; 0]);
}
