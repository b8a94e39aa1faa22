//! What refusals of one request have taught. It is kept only once a retry has succeeded, since until then it is a guess.

use std::collections::BTreeMap;

use cam_api::Kind;
use cam_core::{
    blame::Blame,
    hash::Digest,
    ledger::{Learned, Ledger, Thinking},
    lift::Skeleton,
    limits::Limit,
    plan::Suspicion,
    refusal::Refusal,
    splice::Spliced,
};
use cam_store::{Conversation, Store};

use super::{
    Engine,
    state::State,
    ticket::{Sent, Ticket},
};

const MAX_RETRIES: u32 = 3;

#[derive(Default)]
pub struct Lessons {
    pub limits: BTreeMap<Limit, u64>,
    pub suspects: BTreeMap<Digest, Suspicion>,
    pub drops_all_thinking: bool,
    learned: Option<Learned>,
    retries: u32,
    /// The conversation and its ledger before the first attempt.
    before: Option<(Conversation, Ledger)>,
}

pub enum Verdict {
    Retry,
    /// With the error in the agent's own positions, if they differ from ours.
    Relay(Option<String>),
}

impl Lessons {
    /// The key of the conversation, from the second attempt on.
    pub fn conversation(&self) -> Option<i64> {
        self.before
            .as_ref()
            .map(|(conversation, _)| conversation.key)
    }

    /// Each attempt plans from the same ledger, so that a refused plan leaves no trace. Also says whether that ledger
    /// is still the parent's.
    pub fn starting_point(&mut self, state: &State) -> (Ledger, bool) {
        // It has words that the user has had us forget since.
        self.before
            .take_if(|(then, _)| then.forgettings != state.conversation.forgettings);
        let (conversation, ledger) = self
            .before
            .as_ref()
            .map_or((&state.conversation, &state.ledger), |(then, before)| {
                (then, before)
            });
        (
            Ledger {
                learned: self.learned.unwrap_or(ledger.learned),
                ..ledger.clone()
            },
            conversation.shown.turns == 0,
        )
    }

    pub fn remember(&mut self, conversation: Conversation, stored: Ledger) {
        self.before.get_or_insert((conversation, stored));
    }

    /// Takes back what was set aside in vain.
    pub fn undo(&self, engine: &Engine, store: &Store) {
        let Some((conversation, before)) = self.before.as_ref().filter(|_| self.retries > 0) else {
            return;
        };
        engine.try_write(store, |db| {
            let now = db.conversation(conversation.key)?;
            let mut ledger = db.ledger(conversation.key)?;
            ledger.take_back(before);
            if now.forgettings == conversation.forgettings {
                db.save_ledger(conversation.key, &ledger, now.shown.attachments as usize)
            } else {
                Ok(())
            }
        });
    }

    /// For the user, in English.
    pub fn summary(&self) -> Option<String> {
        let limits = self
            .limits
            .iter()
            .map(|(limit, value)| format!("{} is now {value}", limit.name()));
        let count = |wanted| {
            self.suspects
                .values()
                .filter(|&&suspicion| suspicion == wanted)
                .count()
        };
        let suspects = [
            (Suspicion::Encode, "encoded again"),
            (Suspicion::SetAside, "set aside"),
        ];
        let suspects = suspects
            .into_iter()
            .filter(|(suspicion, _)| count(*suspicion) > 0)
            .map(|(suspicion, done)| format!("{} {done}", count(suspicion)));
        Some(limits.chain(suspects).collect::<Vec<_>>().join(", "))
            .filter(|summary| !summary.is_empty())
    }

    pub fn judge(
        &mut self,
        status: u16,
        error: &str,
        ticket: &Ticket,
        incoming: &Skeleton,
        outgoing: Option<&Spliced>,
    ) -> Verdict {
        let blame = outgoing.and_then(|outgoing| Blame::find(error, &incoming.text, outgoing));
        let refusal = Refusal::of(status, error).filter(|_| self.retries < MAX_RETRIES);
        if refusal.is_some_and(|refusal| self.learn(refusal, ticket, blame.as_ref())) {
            self.retries += 1;
            tracing::info!(
                conversation = ticket.conversation.key,
                status,
                ?refusal,
                "refused; trying again"
            );
            return Verdict::Retry;
        }
        Verdict::Relay(blame.and_then(|blame| blame.translated))
    }

    /// False when there is nothing left to try.
    fn learn(&mut self, refusal: Refusal, ticket: &Ticket, blame: Option<&Blame>) -> bool {
        let mut learned = ticket.learned;
        match refusal {
            Refusal::Over(limit, stated) => return self.lower(limit, stated, ticket),
            Refusal::Unreadable => return self.suspect(ticket, blame),
            Refusal::NoSystemEntries => learned.no_system_entries = ticket.ever_edited,
            Refusal::NoCacheMarks => learned.no_cache_marks = ticket.has_cache_marks,
            Refusal::VoidThinking | Refusal::NoThinkingControl
                if !ticket.ever_edited && learned.thinking == Thinking::Unchecked => {}
            Refusal::VoidThinking if learned.thinking == Thinking::Unchecked => {
                learned.thinking = Thinking::ProviderDrops
            }
            Refusal::VoidThinking if learned.thinking == Thinking::WeDrop => {
                return !std::mem::replace(&mut self.drops_all_thinking, true);
            }
            Refusal::VoidThinking | Refusal::NoThinkingControl => {
                learned.thinking = Thinking::WeDrop
            }
        }
        self.learned = Some(learned);
        learned != ticket.learned
    }

    fn lower(&mut self, limit: Limit, stated: Option<u64>, ticket: &Ticket) -> bool {
        let images = || ticket.of_kind(Kind::Image).map(|sent| &sent.facts);
        let used = match limit {
            Limit::RequestBytes => ticket.attachments.first().map(|_| ticket.size.bytes_out),
            Limit::Images => Some(images().count() as u64),
            Limit::ImageBytes => images().map(|facts| facts.length()).max(),
            Limit::ImageEdge => images().map(|facts| facts.edge()).max(),
            Limit::PdfPages => Some(
                ticket
                    .of_kind(Kind::Pdf)
                    .filter_map(|sent| sent.facts.pages)
                    .map(u64::from)
                    .sum(),
            ),
        };
        let Some(used) = used.filter(|&used| used > 0) else {
            return false;
        };
        // A limit that is not stated is sought in ever larger steps, as there are only three.
        let guess = match limit {
            Limit::RequestBytes => {
                used.min(ticket.setting.limits.request_bytes) * 7
                    / [10, 20, 50][self.retries as usize]
            }
            Limit::ImageEdge => (used * 2 / 3).min(8000 >> (self.retries * 2)).max(512),
            _ => used / (2 << self.retries),
        };
        let value = stated.filter(|&stated| stated < used).unwrap_or(guess);
        self.limits.insert(limit, value);
        value < used
    }

    /// The one that the error points to, else those that the provider has not taken before, else all. A clean copy is
    /// tried before an image is set aside.
    fn suspect(&mut self, ticket: &Ticket, blame: Option<&Blame>) -> bool {
        let blamed = |sent: &Sent| {
            blame.is_some_and(|blame| {
                blame.span.start < sent.span.end && sent.span.start < blame.span.end
            })
        };
        let choices: [&dyn Fn(&Sent) -> bool; 3] = [&blamed, &|sent| !sent.answered, &|_| true];
        let Some(is_suspect) = choices
            .into_iter()
            .find(|choice| ticket.attachments.iter().any(choice))
        else {
            return false;
        };
        let earlier = self.suspects.clone();
        for sent in ticket.attachments.iter().filter(|sent| is_suspect(sent)) {
            let may_encode = sent.facts.kind() == Kind::Image
                && !earlier.contains_key(&sent.digest)
                && self.retries + 1 < MAX_RETRIES;
            self.suspects.insert(
                sent.digest,
                if may_encode {
                    Suspicion::Encode
                } else {
                    Suspicion::SetAside
                },
            );
        }
        true
    }
}
