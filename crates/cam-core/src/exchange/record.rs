//! Records what a reply tells us before the agent can act on it: its tool calls, notes and usage.

use cam_api::{NoticeKind, RequestSize, Stats};

use super::{admit::apply_notes, attempt::Attempt, join::copies, learn::save_server};
use crate::{
    cost::{direct_cost, direct_usage},
    dialects::RequestKind,
    history::{ends_with_question, join_key, reply_words},
    keys::{ConversationKey, JoinKey},
    local_servers,
    log::RequestLog,
    notes::{needed_ids, note_lines},
    reply::Reply,
    state::AfterCompaction,
    storage::{self, AwaitedCall, Database, Result, Transaction},
    surroundings::is_found_by_final_reply,
    tool_calls::{key_of_reply_call, subagent_call_key},
    units::{Timestamp, Tokens},
};

/// Follows the reply to an accepted request. A write that fails here never disturbs the reply.
pub struct ReplyRecorder {
    attempt: Box<Attempt>,
    recorded_calls: usize,
    log: Option<Box<RequestLog>>,
    /// The reply's `server` header, if it came over HTTP.
    server_header: Option<String>,
}

impl ReplyRecorder {
    pub(super) fn new(attempt: Attempt) -> Self {
        Self {
            attempt: Box::new(attempt),
            recorded_calls: 0,
            log: None,
            server_header: None,
        }
    }

    /// Has the program that answers recognised, by this `server` header and by the reply itself.
    pub fn recognise_server(&mut self, header: Option<&str>) {
        self.server_header = Some(header.unwrap_or_default().to_owned());
    }

    /// Has the request's entry in the log saved with the reply, which spares a transaction.
    pub fn save_with_reply(&mut self, log: RequestLog) {
        self.log = Some(Box::new(log));
    }

    /// Returns the request's conversation and its sizes, for the log.
    pub fn request(&self) -> (ConversationKey, &RequestSize) {
        (self.attempt.conversation.key, &self.attempt.size)
    }

    /// Remembers the calls of our tools that are complete. Call it before passing each piece of the
    /// reply on, since an agent may run a call while the reply still streams.
    pub fn record_calls(&mut self, database: &dyn Database, reply: &Reply, now: Timestamp) {
        let attempt = &self.attempt;
        for call in &reply.calls[self.recorded_calls..] {
            let key = match key_of_reply_call(call) {
                Some(key) => key,
                None if attempt.dialect.starts_unnamed_subagent(&call.name) => subagent_call_key(),
                None => continue,
            };
            let awaited = AwaitedCall {
                id: &call.id,
                key,
                run: attempt.caller.run.as_deref(),
            };
            _ = storage::write(database, |rows| {
                rows.await_call(attempt.conversation.key, awaited, now)
            });
        }
        self.recorded_calls = reply.calls.len();
    }

    /// Records the rest, once the reply has ended or has been cut short.
    pub fn finish(mut self, database: &dyn Database, reply: &mut Reply, now: Timestamp) {
        reply.close_calls();
        self.record_calls(database, reply, now);
        _ = storage::write(database, |rows| {
            record(rows, &self.attempt, reply, now)?;
            if let Some(header) = &self.server_header {
                let server = local_servers::name(header, reply, &self.attempt.evidence.server);
                save_server(rows, &self.attempt, server)?;
            }
            self.log.map_or(Ok(()), |log| log.save(rows))
        });
    }
}

fn record(rows: &dyn Transaction, attempt: &Attempt, reply: &Reply, now: Timestamp) -> Result<()> {
    let key = attempt.conversation.key;
    let conversation = rows.conversation(key)?;
    // It was forgotten meanwhile.
    if !conversation.is_listed {
        return Ok(());
    }
    let is_turn = attempt.caller.kind == RequestKind::Turn && attempt.is_saved;
    // The same blocks are dropped from every later request, and count only once.
    let dropped = reply.thinking_dropped + attempt.thinking_removed;
    let mut newly_dropped = 0;
    if is_turn {
        newly_dropped = dropped.saturating_sub(attempt.last_accepted.thinking_dropped);
    }
    if newly_dropped > 0 {
        // It takes the place of the earlier notice, so it counts the earlier blocks too.
        rows.add_notice(
            key,
            NoticeKind::ThinkingDropped,
            &dropped.to_string().into(),
            now,
        )?;
    }
    let mut difference = attempt.difference;
    if let Some(thinking) = &attempt.last_accepted.thinking {
        difference.discount_dropped_thinking(thinking.of_blocks(newly_dropped));
    }
    let direct = direct_usage(reply.usage, difference);
    let cost = attempt.price.of_usage(reply.usage);
    let direct_cost = direct_cost(reply.usage, difference, attempt.price);
    let mut tokens_saved = attempt.difference.saved_tokens;
    if attempt.difference.is_extra_request {
        tokens_saved = -(reply.usage.input.0 as i64);
    }
    let stats = Stats {
        requests: 1,
        bytes_in: attempt.size.bytes_in,
        bytes_out: attempt.size.bytes_out,
        input_tokens: reply.usage.input.0,
        cache_read_tokens: reply.usage.read.0,
        cache_write_tokens: reply.usage.written.0,
        cost,
        estimated_tokens_saved: tokens_saved,
        estimated_direct_cost: direct_cost,
        thinking_dropped: newly_dropped,
    };
    rows.add_stats(key, stats, now)?;

    // A fork, or an agent that names no conversation, will be recognised by this summary.
    if attempt.caller.kind != RequestKind::Turn
        && let Some(summary) = attempt.dialect.summary_key_of_reply(&reply.text)
    {
        copies::note_received(rows, &conversation, &attempt.caller, summary.into())?;
    }
    if attempt.caller.kind == RequestKind::Compaction && attempt.is_saved && reply.is_done {
        record_summary(rows, attempt, reply)?;
    }
    if !is_turn {
        return Ok(());
    }

    let mut last_accepted = attempt.last_accepted.clone();
    last_accepted.direct_tokens = direct.input;
    last_accepted.cost += cost;
    last_accepted.direct_cost += direct_cost;
    last_accepted.has_reported_cache |= reply.usage.read > Tokens::ZERO;
    last_accepted.unfinished_turns = if ends_with_question(&reply.text) {
        last_accepted.unfinished_turns + 1
    } else {
        0
    };
    last_accepted.thinking_dropped = dropped;
    if let Some(thinking) = &mut last_accepted.thinking
        && reply.thinking_tokens() > Tokens::ZERO
    {
        thinking.add(last_accepted.messages, reply.thinking_tokens());
    }
    last_accepted.sizes.reply = reply.size();
    last_accepted.needed.extend(needed_ids(&reply.text));
    last_accepted.needed.sort();
    last_accepted.needed.dedup();
    rows.save_last_accepted(key, &last_accepted)?;
    rows.mark_in_use(key, conversation.run.as_deref(), now)?;
    rows.add_request_size(key, &attempt.size)?;
    if !attempt.dialect.names_parent_of_fork() {
        let issued = join_keys(attempt, reply);
        rows.add_join_keys(key, &issued)?;
        // The key of a reply without words would stand for the prompts alone.
        let has_words = !reply.text.trim().is_empty();
        if issued.is_empty() && has_words && attempt.dialect.forks_without_parent() {
            let words = copies::words_key(attempt.history_key, &reply.text);
            copies::note_received(rows, &conversation, &attempt.caller, words)?;
        }
    }
    apply_notes(rows, conversation.family, &note_lines(&reply.text))?;
    save_words(rows, attempt, reply)
}

/// Notes what the history will be once the agent has put this summary in its place.
fn record_summary(rows: &dyn Transaction, attempt: &Attempt, summary: &Reply) -> Result<()> {
    let key = attempt.conversation.key;
    let Some(state) = rows.state(key)? else {
        return Ok(());
    };
    let mut last = state.last_accepted;
    let before = last.text_bytes + last.sizes.reply;
    let kept = before.saturating_sub(attempt.summarised_size);
    // Codex keeps its prompts' uploads only beside a summary that the provider has sealed.
    let is_sealed = summary.text.is_empty();
    last.sizes.after_compaction = Some(AfterCompaction {
        text_bytes: kept.max(last.sizes.envelope) + summary.size(),
        keeps_uploads: is_sealed && attempt.dialect.keeps_prompts_after_compaction(),
    });
    rows.save_last_accepted(key, &last)
}

/// Lets the reply's words find the turn's attachments.
fn save_words(rows: &dyn Transaction, attempt: &Attempt, reply: &Reply) -> Result<()> {
    if attempt.current.is_empty() {
        return Ok(());
    }
    let words = reply_words(&reply.text);
    if words.is_empty() {
        return Ok(());
    }
    let family = attempt.conversation.family;
    for &id in &attempt.current {
        rows.add_reply_words(family, id, &words)?;
        if reply.calls.is_empty()
            && let Some(attachment) = rows.attachment(family, id.number)?
            && is_found_by_final_reply(attachment.origin.source)
        {
            rows.add_final_words(family, id, &words)?;
        }
    }
    Ok(())
}

fn join_keys(attempt: &Attempt, reply: &Reply) -> Vec<JoinKey> {
    let calls_with_ids = reply.calls.iter().filter(|call| call.id != call.name);
    let issued = calls_with_ids.map(|call| &call.id).chain(&reply.signatures);
    issued
        .filter_map(|issued| join_key(attempt.history_key, issued))
        .collect()
}
