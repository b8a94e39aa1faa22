//! Records what a reply tells us, before the agent can act on it: its calls of our tools, its notes, and its usage.

use std::sync::Arc;

use cam_api::{NoticeKind, Stats};
use cam_core::{
    callers::{Purpose, gemini},
    notes,
    origin::reply_words,
    outline::mark,
    reply::{Reply, Usage},
    turns::snapshot_key,
};
use cam_store::{Accepted, Db, Store};

use super::{Engine, admit::hear, lessons::Lessons, now_ms, ticket::Ticket, tools};

pub struct Watch {
    engine: Arc<Engine>,
    store: Arc<Store>,
    ticket: Ticket,
    lessons: Lessons,
    calls_seen: usize,
}

impl Watch {
    pub fn new(engine: Arc<Engine>, store: Arc<Store>, ticket: Ticket, lessons: Lessons) -> Self {
        Self {
            engine,
            store,
            ticket,
            lessons,
            calls_seen: 0,
        }
    }

    /// An agent may run a call while the reply still streams.
    pub fn note_calls(&mut self, reply: &Reply) {
        let Ticket {
            conversation,
            caller,
            ..
        } = &self.ticket;
        for call in &reply.calls[std::mem::replace(&mut self.calls_seen, reply.calls.len())..] {
            if let Some(signature) =
                tools::signature_of(call).or_else(|| gemini::delegation(&call.name))
            {
                self.engine.try_write(&self.store, |db| {
                    db.expect_call(
                        conversation.key,
                        &call.id,
                        signature,
                        caller.run.as_deref(),
                        now_ms(),
                    )
                });
            }
        }
    }

    /// Also for a reply that was cut short.
    pub fn finish(mut self, reply: &mut Reply) {
        reply.close_calls();
        self.note_calls(reply);
        let size = &self.ticket.size;
        tracing::info!(
            conversation = self.ticket.conversation.key,
            size.turn,
            size.bytes_in,
            size.bytes_out,
            size.sent,
            size.left_out,
            "request"
        );
        self.engine
            .try_write(&self.store, |db| self.record(db, reply));
        self.engine.changed();
    }

    fn record(&self, db: &Db<'_>, reply: &Reply) -> cam_store::Result<()> {
        let (ticket, now) = (&self.ticket, now_ms());
        let (key, family) = (ticket.conversation.key, ticket.conversation.family);
        for (&limit, &value) in &self.lessons.limits {
            db.learn_limit(&ticket.upstream, &ticket.setting.model, limit, value, now)?;
        }
        // It was forgotten meanwhile.
        if !db.conversation(key)?.listed {
            return Ok(());
        }
        if let Some(summary) = self.lessons.summary() {
            db.add_notice(key, NoticeKind::Recovered, &summary, now)?;
        }
        // The same blocks are dropped from every later request.
        let dropped = reply.thinking_dropped + ticket.thinking_removed;
        let newly_dropped = if ticket.is_turn() {
            dropped.saturating_sub(ticket.conversation.pulse.thinking_dropped)
        } else {
            0
        };
        if newly_dropped > 0 {
            db.add_notice(
                key,
                NoticeKind::ThinkingDropped,
                &newly_dropped.to_string(),
                now,
            )?;
        }
        let direct = self.direct_usage(reply.usage);
        let stats = Stats {
            requests: 1,
            bytes_in: ticket.size.bytes_in,
            bytes_out: ticket.size.bytes_out,
            input_tokens: reply.usage.input,
            cache_read_tokens: reply.usage.read,
            cache_write_tokens: reply.usage.written,
            cost: ticket.price.cost(reply.usage),
            estimated_tokens_saved: ticket.pulse.saved_tokens,
            estimated_direct_cost: ticket.price.cost(direct),
            thinking_dropped: newly_dropped,
        };
        db.add_request(
            key,
            Accepted {
                size: ticket.size.clone(),
                is_turn: ticket.is_turn(),
                stats,
            },
        )?;
        match ticket.caller.purpose {
            Purpose::Side => return Ok(()),
            Purpose::Compaction => return db.add_marks(key, snapshot_key(&reply.text)),
            Purpose::Turn => {}
        }

        let mut pulse = ticket.pulse.clone();
        pulse.direct_tokens = direct.input;
        pulse.thinking_dropped = dropped;
        db.save_pulse(key, &pulse, &notes::needed(&reply.text), now)?;
        // Codex names a fork's parent itself.
        if ticket.caller.agent != "codex" {
            let issued = reply
                .calls
                .iter()
                .filter(|call| call.id != call.name)
                .map(|call| &call.id)
                .chain(&reply.signatures);
            db.add_marks(key, issued.filter_map(|issued| mark(ticket.head, issued)))?;
        }
        hear(db, family, &notes::lines(&reply.text))?;
        let words = reply_words(&reply.text);
        ticket
            .current
            .iter()
            .filter(|_| !words.is_empty())
            .try_for_each(|&id| db.add_reply(family, id, &words))
    }

    /// An estimate of the usage without the engine. A miss counts against us only where we edited what was cached.
    fn direct_usage(&self, usage: Usage) -> Usage {
        let (ticket, last) = (&self.ticket, &self.ticket.conversation.pulse);
        if usage.input == 0 {
            return usage;
        }
        let input = usage.input.saturating_add_signed(ticket.pulse.saved_tokens);
        let read = match (ticket.warm && usage.read + usage.written > 0, ticket.edited) {
            (true, true) => usage.read.max(last.direct_tokens),
            (true, false) if usage.read > 0 => usage.read.saturating_add_signed(last.saved_tokens),
            _ => usage.read,
        };
        let uncached = usage
            .input
            .saturating_sub(usage.read)
            .saturating_sub(usage.written);
        let written = if usage.written > 0 {
            input.saturating_sub(read).saturating_sub(uncached)
        } else {
            0
        };
        Usage {
            input,
            read: read.min(input),
            written,
        }
    }
}
