//! One conversation in one terminal, as the steps of a script.
//!
//! A step that sends a request returns what the provider received, and leaves the reply open. The
//! next step says what the model answers, so a script can decide that by what the model has seen.

use std::{cell::RefCell, rc::Rc, time::Duration};

use cam_api::AttachmentId;
use cam_core::{
    keys::ConversationKey,
    tool_calls::CallSender,
    wording::{FETCH_TOOL, fetched_label},
};
use serde_json::{Value, json};

use crate::{
    agent::{Agent, Answer, Call, Item, Origin, Purpose, Session},
    machine::{Config, Machine, NotFetched},
    picture::Picture,
    provider::{Provider, Received, refusals::RefusalRule},
    transport::Connection,
};

/// An agent at work on one conversation. A clone is a second terminal on the same conversation.
#[derive(Clone)]
pub struct Chat {
    /// The machine that it runs on.
    pub machine: Rc<Machine>,
    /// The provider that it sends to.
    pub provider: Rc<RefCell<Provider>>,
    /// What its requests say beside the history.
    pub session: Session,
    /// The history as the agent has it.
    pub history: Vec<Item>,
    /// The thinking that precedes each of the model's answers.
    pub thinking: String,
    /// What it has under way.
    pub connection: Connection,
    /// The conversation that `cam` took its latest accepted request for.
    pub key: Option<ConversationKey>,
    /// The body of its latest request.
    pub sent_by_agent: String,
    /// Every attempt that the provider received for that request.
    pub attempts: Vec<Received>,
    /// Why the last of those attempts could not be planned, if it could not.
    pub failure: Option<String>,
    /// Whether `cam` may take a cure from the words of an error.
    pub uses_shortcuts: bool,
}

/// Reads an ID such as `IMG-001`.
pub fn id(text: &str) -> AttachmentId {
    text.parse().unwrap()
}

impl Chat {
    /// Starts a conversation on a new machine with the default settings.
    pub fn new(agent: Agent) -> Self {
        Self::with(agent, Config::default())
    }

    /// Starts a conversation on a new machine.
    pub fn with(agent: Agent, config: Config) -> Self {
        let machine = Rc::new(Machine::new(config));
        Self {
            session: Session::new(agent, new_session_id(&machine)),
            machine,
            provider: Rc::new(RefCell::new(Provider::new(agent.format()))),
            history: Vec::new(),
            thinking: "Let me see.".to_owned(),
            connection: Connection::default(),
            key: None,
            sent_by_agent: String::new(),
            attempts: Vec::new(),
            failure: None,
            uses_shortcuts: true,
        }
    }

    /// Starts an unrelated conversation on the same machine.
    pub fn another(&self) -> Self {
        self.derive(Origin::Root, Vec::new())
    }

    /// Starts a conversation with a copy of this one's history.
    pub fn fork(&self) -> Self {
        self.derive(Origin::Fork(self.session_id()), self.history.clone())
    }

    /// Starts a subagent with an empty history.
    pub fn subagent(&self) -> Self {
        self.derive(Origin::Subagent(self.session_id()), Vec::new())
    }

    fn derive(&self, origin: Origin, history: Vec<Item>) -> Self {
        let mut chat = self.clone();
        chat.session.id = Some(new_session_id(&self.machine));
        chat.session.origin = origin;
        chat.history = history;
        chat.key = None;
        chat
    }

    fn session_id(&self) -> String {
        self.session.id.clone().expect("the session has an id")
    }

    /// Makes the provider refuse by one more rule.
    pub fn refuse(&self, rule: RefusalRule) {
        self.provider.borrow_mut().refusal_rules.push(rule);
    }

    /// Lets the provider's cache expire.
    pub fn take_a_break(&self) {
        let lifetime = self.provider.borrow().cache.lifetime;
        self.machine.wait(lifetime + Duration::from_secs(1));
    }

    /// Sends the history as it is. The agent must not see a refusal.
    #[track_caller]
    pub fn send(&mut self) -> Received {
        match self.request(Purpose::Turn) {
            Ok(received) => received,
            Err(refusal) => panic!("the agent saw {refusal:?}"),
        }
    }

    /// The user types these words, with uploads.
    #[track_caller]
    pub fn say(&mut self, text: &str, files: &[Picture]) -> Received {
        self.history.push(Item::prompt(text, files));
        self.send()
    }

    /// The user types a prompt that no other is like, with uploads.
    #[track_caller]
    pub fn prompt(&mut self, files: &[Picture]) -> Received {
        let text = format!("Prompt {}.", self.machine.next_number());
        self.say(&text, files)
    }

    /// The model replies in words.
    pub fn reply(&mut self, text: &str) {
        self.end_reply(Some(Answer {
            thinking: self.thinking.clone(),
            text: text.to_owned(),
            ..Answer::default()
        }));
    }

    /// The user prompts, and the model finishes at once.
    #[track_caller]
    pub fn turn(&mut self, files: &[Picture]) -> Received {
        let received = self.prompt(files);
        self.reply("Done.");
        received
    }

    /// The model calls a tool. Returns the id of the call.
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let id = format!("call_{:024}", self.machine.next_number());
        let call = Call {
            id: id.clone(),
            tool: tool.to_owned(),
            arguments,
        };
        self.end_reply(Some(Answer {
            thinking: self.thinking.clone(),
            call: Some(call),
            ..Answer::default()
        }));
        id
    }

    /// The agent adds the result of a call to its history.
    pub fn add_result(&mut self, call: String, text: &str, files: &[Picture]) {
        self.history.push(Item::Result {
            call,
            text: text.to_owned(),
            files: files.to_vec(),
        });
    }

    /// The model calls a tool, and the agent sends its result.
    #[track_caller]
    pub fn tool(&mut self, text: &str, files: &[Picture]) -> Received {
        let call = self.call("shell", json!({}));
        self.add_result(call, text, files);
        self.send()
    }

    /// The model calls the fetch tool, and the agent adds the result to its history.
    pub fn call_fetch_tool(&mut self, id: AttachmentId) -> Result<Picture, NotFetched> {
        let call = self.call(FETCH_TOOL, json!({"ids": [id]}));
        let mut sender = CallSender::default();
        match self.session.agent {
            Agent::Codex | Agent::CodexSocket => sender.thread = self.session.id.clone(),
            Agent::ClaudeCode => sender.call_id = Some(call.clone()),
            Agent::Pi | Agent::GeminiCli => {}
        }
        let fetched = self.machine.fetch(&sender, id);
        match fetched {
            Ok(file) => self.add_result(call, &format!("{}]", fetched_label(id)), &[file]),
            Err(cause) => self.add_result(call, &format!("No picture: {cause:?}."), &[]),
        }
        fetched
    }

    /// The model fetches an attachment, and the agent sends it.
    #[track_caller]
    pub fn fetch(&mut self, id_text: &str) -> Received {
        self.call_fetch_tool(id(id_text)).unwrap();
        self.send()
    }

    /// The user interrupts the model.
    pub fn interrupt(&mut self) {
        self.end_reply(None);
        if let Some(marker) = self.session.agent.interrupt_marker() {
            self.history.push(Item::prompt(marker, &[]));
        }
    }

    /// The agent asks for a summary, and replaces its history by that.
    pub fn compact(&mut self) {
        let mut summary = format!("Summary {}.", self.machine.next_number());
        if let Some(prompt) = self.session.agent.compaction_prompt() {
            self.history.push(Item::prompt(prompt, &[]));
            self.request(Purpose::Compaction).unwrap();
            self.reply(&format!("<state_snapshot>{summary}</state_snapshot>"));
        } else {
            self.end_reply(None);
        }
        if self.session.agent == Agent::ClaudeCode {
            let session = match &self.session.origin {
                Origin::Subagent(parent) => parent.clone(),
                _ => self.session_id(),
            };
            summary += &format!(" See {session}.jsonl");
        }
        self.history = vec![Item::Summary(summary)];
    }

    /// The user takes back the latest prompt, with all that followed it.
    pub fn rewind(&mut self) {
        self.end_reply(None);
        let is_prompt = |item: &Item| matches!(item, Item::User(_));
        if let Some(prompt) = self.history.iter().rposition(is_prompt) {
            self.history.truncate(prompt);
        }
    }

    /// The agent takes a picture out of its history.
    pub fn prune(&mut self, subject: u32) {
        for item in &mut self.history {
            item.retain_files(|file| file.subject != subject);
        }
    }
}

fn new_session_id(machine: &Machine) -> String {
    format!("00000000-0000-4000-8000-{:012}", machine.next_number())
}
