//! One scripted conversation, which speaks like Codex over HTTP: every request carries the whole
//! history.

use anyhow::{Result, ensure};
use http::{Request, header};
use serde_json::{Value, json};

use crate::{
    item::{self, Item},
    stage::{RequestSizes, Stage},
};

/// A conversation and its history. Its methods play the user's and the model's parts.
#[derive(Clone)]
pub struct Thread<'a> {
    pub id: String,
    stage: &'a Stage<'a>,
    history: Vec<Item>,
    turn: u32,
    turn_id: String,
    compactions: u32,
    /// What the metadata says of the parent.
    lineage: Value,
}

impl<'a> Thread<'a> {
    /// Starts a conversation in the folder `project`.
    pub fn new(stage: &'a Stage<'a>, project: &str) -> Self {
        let turn_id = stage.next_id();
        let context =
            format!("<environment_context>\n  <cwd>/{project}</cwd>\n</environment_context>");
        let fields = json!({ "type": "message", "role": "user", "id": format!("msg_{turn_id}") });
        let history = vec![Item::with_parts(
            &turn_id,
            fields,
            "content",
            &[item::text(&context)],
        )];
        Self {
            id: stage.next_id(),
            stage,
            history,
            turn: 0,
            turn_id,
            compactions: 0,
            lineage: json!({}),
        }
    }

    /// Starts a side chat that has this conversation's history.
    pub fn side_chat(&self) -> Self {
        self.child(json!({ "forked_from_thread_id": self.id, "thread_source": "tui_side_chat" }))
    }

    /// Starts a subagent that has this conversation's history.
    pub fn subagent(&self) -> Self {
        self.child(json!({
            "parent_thread_id": self.id,
            "thread_source": "subagent",
            "subagent_kind": "thread_spawn",
        }))
    }

    /// Begins a turn.
    pub fn ask(&mut self, prompt: &str, mut parts: Vec<String>) -> &mut Self {
        if self.turn > 0 {
            self.turn_id = self.stage.next_id();
        }
        self.turn += 1;
        parts.insert(0, item::text(prompt));
        let id = format!("msg_{}", self.stage.next_id());
        let fields = json!({ "type": "message", "role": "user", "id": id });
        self.history
            .push(Item::with_parts(&self.turn_id, fields, "content", &parts));
        self.stage.observer.prompt(prompt);
        self
    }

    /// The model runs `script`, which returns `parts`.
    pub fn run(&mut self, script: &str, parts: Vec<String>) -> Result<&mut Self> {
        let call_id = self.stage.next_id();
        self.exchange(
            "turn",
            json!({ "type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script }),
        )?;
        Ok(self.tool_result("custom_tool_call_output", &call_id, &parts))
    }

    /// The model calls `cam_view_image`, which the engine really answers.
    pub fn fetch(&mut self, id: &str) -> Result<&mut Self> {
        let call_id = self.stage.next_id();
        let name = "cam_view_image";
        let arguments = json!({ "ids": [id] });
        let call = json!({
            "type": "function_call", "call_id": call_id, "namespace": "mcp__cam", "name": name,
            "arguments": arguments.to_string(),
        });
        self.exchange("turn", call)?;

        let meta = json!({ "threadId": self.id, "callId": call_id });
        let params = json!({ "name": name, "arguments": arguments, "_meta": meta });
        let request =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let (_, body) = self.stage.engine.post("/mcp", request.to_string().into())?;
        let answer: Value = serde_json::from_slice(&body)?;
        let blocks = answer["result"]["content"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        ensure!(
            blocks.iter().any(|block| block["type"] == "image"),
            "{name}: {answer}"
        );
        Ok(self.tool_result(
            "function_call_output",
            &call_id,
            &Vec::from_iter(blocks.iter().map(item::from_mcp)),
        ))
    }

    /// Ends the turn. Every line of `reply` but the last is a note.
    pub fn answer(&mut self, reply: &str) -> Result<()> {
        let (notes, words) = reply.rsplit_once('\n').unwrap_or(("", reply));
        let notes: String = notes
            .lines()
            .map(|note| format!("[//]: # (cam {note})\n"))
            .collect();
        let content =
            json!([{ "type": "output_text", "text": format!("{notes}\n{words}").trim_start() }]);
        self.exchange(
            "turn",
            json!({ "type": "message", "role": "assistant", "content": content }),
        )
    }

    /// Replaces all but the user's messages with a summary, as Codex does.
    pub fn compact(&mut self) -> Result<()> {
        self.turn_id = self.stage.next_id();
        self.history.push(Item::new(
            &self.turn_id,
            json!({ "type": "compaction_trigger" }),
        ));
        self.exchange(
            "compaction",
            json!({ "type": "compaction", "encrypted_content": "c3VtbWFyeQ==" }),
        )?;
        let summary = self.history.pop();
        self.history.retain(|item| item.from_user);
        self.history.extend(summary);
        self.compactions += 1;
        Ok(())
    }

    fn child(&self, lineage: Value) -> Self {
        Self {
            id: self.stage.next_id(),
            lineage,
            ..self.clone()
        }
    }

    fn tool_result(&mut self, kind: &str, call_id: &str, parts: &[String]) -> &mut Self {
        let fields = json!({ "type": kind, "id": format!("out_{call_id}"), "call_id": call_id });
        self.history
            .push(Item::with_parts(&self.turn_id, fields, "output", parts));
        self
    }

    /// Sends the history through the engine, and has the provider answer with `reply`.
    fn exchange(&mut self, kind: &str, mut reply: Value) -> Result<()> {
        let mut metadata = self.lineage.clone();
        metadata["thread_id"] = json!(self.id);
        metadata["turn_id"] = json!(self.turn_id);
        metadata["window_number"] = json!(self.compactions);
        metadata["request_kind"] = json!(kind);
        let fields = json!({
            "model": "gpt-6-astra", "stream": true, "store": false, "prompt_cache_key": self.id,
            "client_metadata": { "x-codex-turn-metadata": metadata.to_string() },
        });
        let opening = item::opening();
        let input = opening
            .iter()
            .map(String::as_str)
            .chain(self.history.iter().map(|item| &*item.json));
        let body = item::with_list(&fields.to_string(), "input", &Vec::from_iter(input));
        let bytes_in = body.len() as u64;
        let request = Request::post(&self.stage.url)
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::USER_AGENT, "codex_demo")
            .header("originator", "codex_demo")
            .header("thread-id", &self.id)
            .header("x-codex-turn-metadata", metadata.to_string())
            .body(cam_net::full(body))?;

        reply["id"] = json!(format!("item_{}", self.stage.next_id()));
        let bytes_out = self.stage.send(request, reply.clone())?;
        self.history.push(Item::new(&self.turn_id, reply));
        self.stage.observer.request(RequestSizes {
            conversation: self.id.clone(),
            turn: self.turn,
            bytes_in,
            bytes_out,
        })
    }
}
