//! Seeded random lives of one family, with the promises checked after each request.
//!
//! `CAM_SIM_SEEDS` says which seeds to play: `100000` for that many, or a range such as `17..18`.
//! A failure prints its seed and the steps that led to it.

use std::{
    collections::BTreeSet,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::Duration,
};

use cam_api::{Action, AttachmentId, WaitReason};
use cam_core::storage::StateRows;
use fastrand::Rng;

use crate::{
    agent::{Agent, Item, Origin, Purpose},
    chat::Chat,
    machine::{Config, MAX_IDLE},
    picture::{Picture, picture},
    promises::{
        Checked, Choices, Expectations, assert_index_is_complete, assert_placeholders_are_frozen,
        assert_same_request,
    },
    provider::{Received, VoidedThinking, refusals},
    transport::Connection,
};

const DEFAULT_SEEDS: Range<u64> = 0..24;
const MAX_STEPS: usize = 24;
/// With so few subjects, the same picture often comes again.
const SUBJECTS: u32 = 12;

#[test]
fn random_conversations_keep_the_promises() {
    for seed in seeds(DEFAULT_SEEDS) {
        let mut life = Life::new(seed);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| life.play())) {
            let chat = &life.terminals[life.current].chat;
            println!("Seed {seed}, with {:?}:", chat.session.agent);
            println!("{}", life.log.join("\n"));
            if let Some(last) = chat.attempts.last() {
                println!("The last request:\n{last}");
            }
            resume_unwind(panic);
        }
    }
}

/// Returns the seeds that the environment asks for, or else `default`.
#[expect(clippy::disallowed_methods, reason = "only the core itself is pure")]
pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("CAM_SIM_SEEDS") else {
        return default;
    };
    let (start, end) = text.split_once("..").unwrap_or(("0", &text));
    start.parse().unwrap()..end.parse().unwrap()
}

/// A family of conversations, and what its user may expect.
struct Life {
    random: Rng,
    terminals: Vec<Terminal>,
    /// The index of the terminal that the user is at.
    current: usize,
    expected: Expectations,
    /// The choices of each conversation that is no subagent.
    choices: Vec<Choices>,
    log: Vec<String>,
}

#[derive(Clone)]
struct Terminal {
    chat: Chat,
    /// The index of the choices that it follows.
    owner: usize,
}

impl Life {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let agent = random.choice(Agent::ALL).unwrap();
        let auto = random.u32(..5) > 0;
        let config = Config {
            auto,
            ..Config::default()
        };
        let mut chat = Chat::with(agent, config);
        if agent == Agent::ClaudeCode && random.bool() {
            let habits = [VoidedThinking::Drops, VoidedThinking::Refuses];
            chat.session.model = "claude-opus-5-5";
            chat.provider.borrow_mut().voided_thinking = random.choice(habits).unwrap();
        }
        let choices = Choices {
            auto,
            pinned: BTreeSet::new(),
            unchecked: BTreeSet::new(),
        };
        Self {
            random,
            terminals: vec![Terminal { chat, owner: 0 }],
            current: 0,
            expected: Expectations::default(),
            choices: vec![choices],
            log: Vec::new(),
        }
    }

    fn play(&mut self) {
        self.turn();
        for _ in 0..self.random.usize(1..MAX_STEPS) {
            match self.random.u32(..26) {
                0..9 => self.turn(),
                9..13 => self.select(),
                13 => self.switch_mode(),
                14 | 15 => self.compact(),
                16 => self.fork(),
                17 => self.start_subagent(),
                18 => self.rewind(),
                19 => self.forget(),
                20 => self.open_second_terminal(),
                21 | 22 => self.switch_terminal(),
                23 => self.wait(),
                24 => self.tighten_endpoint(),
                _ => self.lose_connection(),
            }
        }
        self.turn();
    }

    fn chat(&mut self) -> &mut Chat {
        &mut self.terminals[self.current].chat
    }

    fn choices(&mut self) -> &mut Choices {
        &mut self.choices[self.terminals[self.current].owner]
    }

    fn is_in_subagent(&mut self) -> bool {
        matches!(self.chat().session.origin, Origin::Subagent(_))
    }

    fn some_pictures(&mut self) -> Vec<Picture> {
        let count = self.random.usize(..3);
        let subjects = (0..count).map(|_| self.random.u32(..SUBJECTS));
        // Only a large one is worth returning to its cached place after a fetch.
        let sized = |subject| match subject % 3 {
            0 => picture(subject),
            _ => picture(subject).sized(1920, 1080),
        };
        subjects.map(sized).collect()
    }

    fn some_id(&mut self) -> Option<AttachmentId> {
        self.random.choice(self.expected.living_ids())
    }

    /// Sends the history, and checks the promises.
    fn send(&mut self) -> Received {
        let received = self.chat().send();
        let Terminal { chat, owner } = &self.terminals[self.current];
        self.expected.has_met_limits |= !chat.provider.borrow().refusal_rules.is_empty();
        self.expected.learn_ids(chat);
        let checked = Checked {
            chat,
            received: &received,
            expected: &self.expected,
            choices: &self.choices[*owner],
        };
        checked.assert_promises();
        received
    }

    fn add_prompt(&mut self) {
        let uploads = self.some_pictures();
        self.log.push(format!("prompt {:?}", subjects(&uploads)));
        // What a subagent is given comes from the model, and brings nothing back.
        if !self.is_in_subagent() {
            for upload in &uploads {
                self.expected.forgotten.remove(&upload.subject);
                if let Some(id) = self.expected.id_of(upload.subject) {
                    self.choices().unchecked.remove(&id);
                }
            }
        }
        let text = format!("Prompt {}.", self.chat().machine.next_number());
        self.chat().history.push(Item::prompt(&text, &uploads));
    }

    fn turn(&mut self) {
        self.add_prompt();
        let mut latest = self.send();
        for _ in 0..self.random.usize(..3) {
            self.use_tool();
            let next = self.send();
            if !self.expected.has_met_limits {
                assert_placeholders_are_frozen(&latest, &next);
            }
            latest = next;
        }
        // What waits may leave with any request, since each one adds to the bill and its allowance.
        if self.random.u32(..4) == 0 && !self.has_pictures_that_wait_for_a_cheap_moment() {
            self.log.push("send again".to_owned());
            assert_same_request(&latest, &self.send());
        }
        let reply = self.random.choice(["Done.", "Done.", "Like this?"]);
        self.log.push(format!("reply {reply:?}"));
        self.chat().reply(reply.unwrap());
    }

    fn has_pictures_that_wait_for_a_cheap_moment(&mut self) -> bool {
        let key = self.chat().conversation().key;
        let records = self.chat().read(|rows| rows.present_records(key));
        let mut decisions = records.into_iter().filter_map(|record| record.decision);
        decisions.any(|decision| {
            let reason = decision.wait_reason;
            matches!(reason, Some(WaitReason::Cache | WaitReason::Thinking))
        })
    }

    fn use_tool(&mut self) {
        if self.random.u32(..3) == 0
            && let Some(id) = self.some_id()
        {
            self.log.push(format!("fetch {id}"));
            let conversation = self.chat().conversation();
            let expected = self.chat().machine.look_up(&conversation, id);
            assert_eq!(self.chat().call_fetch_tool(id), expected);
            return;
        }
        let files = self.some_pictures();
        self.log.push(format!("tool {:?}", subjects(&files)));
        // A long result makes an edit before it dear, so that pictures wait.
        let length = self.random.choice([1, 1, 1, 4000]).unwrap();
        let call = self.chat().call("shell", serde_json::json!({}));
        self.chat()
            .add_result(call, &"Fine. ".repeat(length), &files);
    }

    fn select(&mut self) {
        let Some(id) = self.some_id() else { return };
        let actions = [
            Action::Pin,
            Action::Unpin,
            Action::Drop,
            Action::Check,
            Action::Uncheck,
        ];
        let action = self.random.choice(actions).unwrap();
        self.log.push(format!("{action:?} {id}"));
        self.chat().select(action, id);
        let choices = self.choices();
        match action {
            Action::Pin => choices.pinned.insert(id),
            Action::Unpin | Action::Drop => choices.pinned.remove(&id),
            Action::Check => choices.unchecked.remove(&id),
            Action::Uncheck => choices.unchecked.insert(id),
        };
    }

    fn switch_mode(&mut self) {
        let auto = !self.choices().auto;
        self.log.push(format!("auto {auto}"));
        self.choices().auto = auto;
        self.chat().set_auto(auto);
    }

    fn compact(&mut self) {
        self.log.push("compact".to_owned());
        self.chat().compact();
        self.add_prompt();
        let received = self.send();
        assert_index_is_complete(self.chat(), &received);
        self.chat().reply("Done.");
    }

    fn fork(&mut self) {
        let is_answer = |item: &Item| matches!(item, Item::Model(_));
        if self.is_in_subagent() || !self.chat().history.iter().any(is_answer) {
            return;
        }
        self.log.push("fork".to_owned());
        let chat = self.chat().fork();
        let choices = self.choices().clone();
        self.choices.push(choices);
        self.open(chat, self.choices.len() - 1);
        self.turn();
    }

    fn start_subagent(&mut self) {
        if self.is_in_subagent() || !self.chat().session.agent.labels_requests() {
            return;
        }
        self.log.push("subagent".to_owned());
        let chat = self.chat().subagent();
        self.open(chat, self.terminals[self.current].owner);
        self.turn();
    }

    fn open_second_terminal(&mut self) {
        self.log.push("second terminal".to_owned());
        let Terminal { chat, owner } = self.terminals[self.current].clone();
        self.open(chat, owner);
    }

    fn open(&mut self, chat: Chat, owner: usize) {
        self.current = self.terminals.len();
        self.terminals.push(Terminal { chat, owner });
    }

    fn switch_terminal(&mut self) {
        self.current = self.random.usize(..self.terminals.len());
        self.log.push(format!("go to terminal {}", self.current));
    }

    fn rewind(&mut self) {
        self.log.push("rewind".to_owned());
        self.chat().rewind();
        self.turn();
    }

    fn forget(&mut self) {
        let Some(id) = self.some_id() else { return };
        self.log.push(format!("forget {id}"));
        self.chat().forget(id);
        let subject = self.expected.pictures[&id].subject;
        self.expected.deleted.insert(id);
        self.expected.forgotten.insert(subject);
        self.expected.once_deleted.insert(subject);
    }

    /// Lets an hour pass, or so long that the family expires unless it has a pin.
    fn wait(&mut self) {
        let hour = Duration::from_secs(3600);
        let duration = self.random.choice([hour, hour, MAX_IDLE]).unwrap();
        self.log.push(format!("wait {duration:?}"));
        self.chat().machine.wait(duration);
        // A server keeps no socket open for an hour.
        for terminal in &mut self.terminals {
            terminal.chat.connection = Connection::default();
        }
        let living = self.expected.living_ids();
        let mut pins = self.choices.iter().flat_map(|choices| &choices.pinned);
        if duration < MAX_IDLE || pins.any(|id| living.contains(id)) {
            assert_eq!(self.chat().machine.expire(), 0);
            return;
        }
        // An uncheck outlives the expiry, under a new ID. The secrets' own lives check that.
        if self
            .choices
            .iter()
            .any(|choices| !choices.auto && !choices.unchecked.is_empty())
        {
            return;
        }
        assert_eq!(self.chat().machine.expire() as usize, living.len());
        for id in living {
            let subject = self.expected.pictures[&id].subject;
            self.expected.deleted.insert(id);
            self.expected.once_deleted.insert(subject);
        }
        // An expired conversation keeps its mode, and loses its pins.
        for choices in &mut self.choices {
            choices.pinned.clear();
            choices.unchecked.clear();
        }
        self.turn();
    }

    /// Gives the endpoint a limit that `cam` has to find out.
    fn tighten_endpoint(&mut self) {
        if !self.chat().provider.borrow().refusal_rules.is_empty() {
            return;
        }
        let subject = self.random.u32(..SUBJECTS);
        let (name, rule) = match self.random.u32(..6) {
            0 => ("two images", refusals::max_images(2)),
            1 => ("no images", refusals::no_images()),
            2 => ("short edges", refusals::max_edge(600)),
            3 => ("no system messages", refusals::no_late_system_messages()),
            4 => ("no breakpoints", refusals::no_breakpoints()),
            _ => ("one original", refusals::unreadable_original(subject)),
        };
        self.log.push(format!("limit: {name} ({subject})"));
        self.chat().refuse(rule);
    }

    /// A request is lost on its way, or is asked on the side, and the turn then goes on as usual.
    fn lose_connection(&mut self) {
        if self.random.bool() && self.chat().session.agent.labels_requests() {
            self.log.push("side request".to_owned());
            let mut aside = self.chat().clone();
            aside.history.push(Item::prompt("Name this.", &[]));
            aside.request(Purpose::Side).unwrap();
            aside.reply("A name.");
            return;
        }
        self.add_prompt();
        self.log.push("lose the connection".to_owned());
        self.chat().request_and_lose_connection();
        self.send();
        self.chat().reply("Done.");
    }
}

fn subjects(files: &[Picture]) -> Vec<u32> {
    files.iter().map(|file| file.subject).collect()
}
