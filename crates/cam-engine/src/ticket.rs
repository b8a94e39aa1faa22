//! What is kept of a request while it is under way, to learn from a refusal or to record the reply.

use std::ops::Range;

use cam_api::{AttachmentId, Kind, RequestSize};
use cam_core::{
    callers::{Caller, Purpose},
    catalog::Facts,
    hash::Digest,
    ledger::{Learned, Presence, Record, Setting},
    price::{Price, text_tokens},
    pulse::Pulse,
};
use cam_store::Conversation;

use super::{decision::Decision, rewrite::Reading, state::State};

pub struct Ticket {
    pub caller: Caller,
    pub conversation: Conversation,
    pub upstream: String,
    pub setting: Setting,
    pub learned: Learned,
    /// The key of the history.
    pub head: u64,
    /// The conversation's, if the provider accepts this request.
    pub pulse: Pulse,
    pub size: RequestSize,
    pub price: Price,
    /// Whether the provider would have had the last request cached, and whether we changed a part of it.
    pub warm: bool,
    pub edited: bool,
    /// Whether we have changed anything that signed thinking follows.
    pub ever_edited: bool,
    pub has_cache_marks: bool,
    pub thinking_removed: u64,
    pub attachments: Vec<Sent>,
    /// This turn's, which the reply's words will help to find.
    pub current: Vec<AttachmentId>,
}

/// An attachment that went out.
pub struct Sent {
    pub digest: Digest,
    /// Of what went out for it.
    pub facts: Facts,
    /// In the agent's request. Empty for one that we added.
    pub span: Range<usize>,
    pub answered: bool,
}

impl Ticket {
    pub fn new(reading: &Reading<'_>, state: &State, decision: &Decision) -> Self {
        let Reading {
            call,
            caller,
            view,
            outline,
            ..
        } = *reading;
        let State {
            conversation,
            catalog,
            ..
        } = state;
        let Decision {
            ref ledger,
            ref changes,
            ref setting,
            managed,
            ..
        } = *decision;
        let planned = || {
            ledger
                .live()
                .filter(|record| managed && record.presence != Presence::Fixed)
        };
        let sent = |record: &Record| {
            let facts = record.outgoing(catalog)?.1.clone();
            let span = record.at.block.map_or(0..0, |block| {
                view.messages[record.at.message].blocks[block].node.span()
            });
            Some(Sent {
                digest: record.digest,
                facts,
                span,
                answered: record.answered,
            })
        };
        let attachments: Vec<_> = planned()
            .filter(|record| record.is_sent())
            .filter_map(sent)
            .collect();
        let came = planned()
            .filter(|record| record.presence == Presence::Here)
            .filter_map(|record| catalog.facts.get(&record.digest));
        let (tokens_in, tokens_out) = (
            came.map(|facts| setting.tokens(facts)),
            attachments.iter().map(|sent| setting.tokens(&sent.facts)),
        );
        let added: u64 = changes.texts().map(text_tokens).sum();
        let saved_tokens = tokens_in.sum::<u64>() as i64 - (tokens_out.sum::<u64>() + added) as i64;
        let pulse = next_pulse(&conversation.pulse, reading, decision, saved_tokens);

        let left_out = planned().filter(|record| !record.is_sent()).count() as u32;
        let unchanged = ledger.live().filter(|record| {
            record.presence == Presence::Fixed || !managed && record.presence == Presence::Here
        });
        let sent = (attachments.len() + unchanged.count()) as u32;
        Self {
            caller: caller.clone(),
            upstream: call.upstream().to_owned(),
            setting: setting.clone(),
            learned: ledger.learned,
            head: outline.head(),
            size: RequestSize {
                at: decision.now / 1000,
                turn: ledger.turn,
                bytes_in: 0,
                bytes_out: 0,
                sent,
                left_out,
            },
            price: decision.price,
            warm: decision.warm,
            edited: conversation.pulse.first_edit(ledger).is_some(),
            ever_edited: pulse.has_edited() || conversation.pulse.has_edited(),
            has_cache_marks: !changes.cache_marks.is_empty(),
            thinking_removed: decision.thinking_removed,
            attachments,
            current: ledger
                .live()
                .filter(|record| record.current)
                .filter_map(Record::own_id)
                .collect(),
            pulse,
            conversation: conversation.clone(),
        }
    }

    pub fn sent(&mut self, bytes_in: u64, bytes_out: u64) {
        self.size.bytes_in = bytes_in;
        self.size.bytes_out = bytes_out;
    }

    pub fn is_turn(&self) -> bool {
        self.caller.purpose == Purpose::Turn
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Sent> {
        self.attachments
            .iter()
            .filter(move |sent| sent.facts.kind() == kind)
    }
}

fn next_pulse(
    last: &Pulse,
    reading: &Reading<'_>,
    decision: &Decision,
    saved_tokens: i64,
) -> Pulse {
    let Reading {
        call,
        view,
        outline,
        text_bytes,
        ..
    } = *reading;
    let mut pulse = last.clone();
    if decision.unmarked {
        let intact = last
            .first_edit(&decision.ledger)
            .map_or(view.messages.len().saturating_sub(1), |edit| edit.message);
        pulse.note_entry(view, outline, if decision.warm { intact } else { 0 });
    }
    pulse.at = decision.now;
    pulse.warm_until = view.cache_lifetime.map_or(0, |seconds| {
        call.cache_clock().saturating_add(seconds * 1_000_000)
    });
    pulse.model = view.model.to_owned();
    pulse.requests += 1;
    pulse.messages = view.messages.len();
    pulse.summary = outline.turns.summary.map(|summary| summary.key);
    pulse.tokens = outline.tokens();
    pulse.text_bytes = text_bytes;
    pulse.saved_tokens = saved_tokens;
    pulse.binds_thinking = decision.binds_thinking;
    pulse.stamp(view.messages.len(), decision.changes.key_before(usize::MAX));
    pulse
}
