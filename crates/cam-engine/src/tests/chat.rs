//! An agent, its provider and its user, as steps of a script.

use std::{cell::Cell, io::Write, rc::Rc, sync::Arc};

use base64::Engine as _;
use cam_api::{Action, AttachmentId, Detail, Request, Target};
use cam_core::{
    lift::Lifter,
    reply::{self, Reply},
    view::Format,
};
use cam_store::{BASE64, Intake};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::wire::{self, Item, Received};
use crate::{
    Engine,
    call::Call,
    lessons::{Lessons, Verdict},
    outgoing,
    tools::Origin,
    watch::Watch,
};
use cam_host::config::{self, Config};

/// A PNG of noise. Odd seeds are long enough to be lifted, and even ones are not.
pub fn picture(seed: u8) -> Vec<u8> {
    noise(seed, if seed % 2 == 1 { 24 } else { 4 })
}

/// `side` is a multiple of four.
pub fn noise(seed: u8, side: u32) -> Vec<u8> {
    let mut pixels = vec![0; (side * side * 3) as usize];
    blake3::Hasher::new()
        .update(&[seed])
        .finalize_xof()
        .fill(&mut pixels);
    let header = [0, 0, 54, 40, side, side, 24 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    let bitmap = [b"BM", header.as_flattened(), &pixels].concat();
    cam_media::fit(
        &bitmap,
        cam_media::Fit {
            max_edge: side,
            max_bytes: u64::MAX,
        },
    )
    .unwrap()
    .bytes
}

#[derive(Clone)]
pub struct Chat {
    dir: Rc<TempDir>,
    engine: Arc<Engine>,
    format: Format,
    pub id: String,
    parent: Option<String>,
    pub history: Vec<Item>,
    /// Its requests are side requests, as a title's or a prewarm's is.
    pub aside: bool,
    /// The tool calls in each reply of the provider's.
    pub calls: Vec<reply::Call>,
    /// Makes ids that no fork repeats.
    counter: Rc<Cell<u32>>,
    /// The provider's error for a request, if it has one.
    pub refuses: fn(&Received) -> Option<(u16, &'static str)>,
}

impl Chat {
    pub fn new(format: Format, settings: &str) -> Self {
        let dir = Rc::new(tempfile::tempdir().unwrap());
        let language = if settings.contains("language") {
            ""
        } else {
            "language = 'en'\n"
        };
        std::fs::write(
            dir.path().join(config::FILE),
            format!("{language}{settings}"),
        )
        .unwrap();
        let (engine, id) = (
            Engine::open(dir.path(), Config::load(dir.path()).unwrap()),
            "first".to_owned(),
        );
        let (history, calls, counter) = Default::default();
        Self {
            dir,
            engine,
            format,
            id,
            parent: None,
            history,
            aside: false,
            calls,
            counter,
            refuses: |_| None,
        }
    }

    fn unique(&self) -> String {
        format!("made-up-{}", self.counter.replace(self.counter.get() + 1))
    }

    pub fn restart(&mut self) {
        self.engine = Engine::open(self.dir.path(), Config::load(self.dir.path()).unwrap());
    }

    pub fn fork(&self) -> Self {
        Self {
            id: self.unique(),
            parent: Some(self.id.clone()),
            ..self.clone()
        }
    }

    /// Sends the history, which the provider answers with `reply`.
    pub fn send(&self, reply: &str) -> Received {
        let mut head =
            http::Request::post(format!("http://provider.test{}", wire::path(self.format)))
                .header("x-cam-conversation", &self.id);
        if let Some(parent) = &self.parent {
            head = head.header("x-cam-parent", parent);
        }
        if self.aside {
            head = head.header(
                "x-codex-turn-metadata",
                json!({"thread_id": self.id, "request_kind": "prewarm"}).to_string(),
            );
        }
        let (call, store) = (
            Call::new(self.format, head.body(()).unwrap().into_parts().0),
            self.engine.store().unwrap(),
        );
        let mut lifter = Lifter::new(Intake::new(store.clone()));
        lifter.write_all(self.body().as_bytes()).unwrap();
        let ((skeleton, mut intake), mut lessons) = (lifter.finish().unwrap(), Lessons::default());
        loop {
            let mut rewrite = self
                .engine
                .rewrite(&call, &skeleton, &store, &mut intake, &mut lessons)
                .expect("a rewrite");
            let spliced = Arc::new(rewrite.splices.apply(&skeleton));
            rewrite
                .ticket
                .sent(skeleton.length(), spliced.skeleton.length());
            let received = Received::read(
                outgoing::pieces(spliced.clone(), store.clone())
                    .flat_map(Result::unwrap)
                    .collect(),
            );
            assert_eq!(received.bytes.len() as u64, spliced.skeleton.length());
            let Some((status, error)) = (self.refuses)(&received) else {
                let mut answer = Reply::default();
                answer.text = reply.to_owned();
                answer.calls = self.calls.clone();
                Watch::new(self.engine.clone(), store, rewrite.ticket, lessons).finish(&mut answer);
                return received;
            };
            assert!(
                matches!(
                    lessons.judge(status, error, &rewrite.ticket, &skeleton, Some(&spliced)),
                    Verdict::Retry
                ),
                "the agent saw: {error}"
            );
        }
    }

    pub fn body(&self) -> String {
        wire::body(self.format, &self.history).to_string()
    }

    /// Starts a turn, and leaves it open for tools.
    pub fn prompt(&mut self, files: &[Vec<u8>]) -> Received {
        self.history.push(Item::Prompt(
            format!("Prompt {}.", self.unique()),
            files.to_vec(),
        ));
        self.send("")
    }

    pub fn tool(&mut self, tool: &str, text: &str, files: &[Vec<u8>]) -> Received {
        let id = self.unique();
        self.history.push(Item::Call {
            id: id.clone(),
            tool: tool.to_owned(),
        });
        self.history.push(Item::Result {
            id,
            text: text.to_owned(),
            files: files.to_vec(),
        });
        self.send("")
    }

    pub fn reply(&mut self, text: &str) {
        self.history.push(Item::Reply(text.to_owned()));
    }

    pub fn turn(&mut self, files: &[Vec<u8>]) -> Received {
        let received = self.prompt(files);
        self.reply("Done.");
        received
    }

    pub fn compact(&mut self) {
        self.history = vec![Item::Summary(self.unique())];
    }

    /// The text and the pictures of `cam_view_image`'s reply.
    pub fn view(&self, arguments: Value) -> (String, Vec<Vec<u8>>) {
        self.view_from(
            &Origin {
                thread: Some(self.id.clone()),
                ..Origin::default()
            },
            arguments,
        )
    }

    pub fn view_from(&self, origin: &Origin, arguments: Value) -> (String, Vec<Vec<u8>>) {
        let result = self.engine.call_tool(origin, "cam_view_image", &arguments);
        let all = |key: &'static str| {
            result["content"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(move |block| block[key].as_str())
        };
        (
            all("text").collect::<Vec<_>>().join("\n"),
            all("data")
                .map(|data| BASE64.decode(data).unwrap())
                .collect(),
        )
    }

    pub fn fetch(&mut self, id: &str) -> Received {
        let (text, files) = self.view(json!({"ids": [id]}));
        self.tool("cam_view_image", &text, &files)
    }

    pub fn select(&self, action: Action, id: AttachmentId) {
        self.engine
            .call(Request::Select {
                conversation: self.id.clone(),
                action,
                target: Target::Ids(vec![id]),
            })
            .unwrap();
    }

    pub fn set_auto(&self, on: bool) {
        self.engine
            .call(Request::Auto {
                conversation: self.id.clone(),
                on,
            })
            .unwrap();
    }

    pub fn detail(&self) -> Detail {
        serde_json::from_value(
            self.engine
                .call(Request::Detail {
                    conversation: self.id.clone(),
                })
                .unwrap(),
        )
        .unwrap()
    }
}
