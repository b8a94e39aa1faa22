//! A provider: it reads a request, may refuse it, and bills it by its prompt cache.

mod cache;
mod received;
pub mod refusals;
mod response;

pub use cache::{Cache, tokens};
use cam_core::{formats::Format, reply::Usage, units::Timestamp};
pub use received::{Block, Content, Received};
use refusals::{Refusal, RefusalRule};
pub use response::response_body;

/// One endpoint.
#[derive(Clone)]
pub struct Provider {
    /// The rules by which it refuses requests. The first that applies gives the error.
    pub refusal_rules: Vec<RefusalRule>,
    /// What it does with thinking that no longer follows what it was written after.
    pub voided_thinking: VoidedThinking,
    /// Its prompt cache.
    pub cache: Cache,
    /// How many requests it has refused.
    pub refused: usize,
    /// What it has counted for each request that it accepted.
    pub receipts: Vec<Receipt>,
}

/// What a provider does with thinking after an edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VoidedThinking {
    /// The model's thinking is not bound to what precedes it.
    Accepts,
    /// It drops the thinking, and says so in its reply.
    Drops,
    /// It refuses the request, unless that asks it to drop the thinking.
    Refuses,
}

/// What a provider has counted for one request.
#[derive(Debug, Clone, Copy)]
pub struct Receipt {
    /// The input tokens.
    pub usage: Usage,
    /// How many thinking blocks it dropped.
    pub thinking_dropped: usize,
    /// The key of the request, with which the reply's thinking is signed.
    pub binding: u64,
}

impl Provider {
    /// Returns a provider that accepts every request.
    pub fn new(format: Format) -> Self {
        Self {
            refusal_rules: Vec::new(),
            voided_thinking: VoidedThinking::Accepts,
            cache: Cache::new(format),
            refused: 0,
            receipts: Vec::new(),
        }
    }

    /// Accepts or refuses a request.
    pub fn serve(&mut self, request: &Received, now: Timestamp) -> Result<Receipt, Refusal> {
        let (blocks, binding) = self.without_voided_thinking(request);
        let thinking_dropped = request.blocks.len() - blocks.len();
        let mut refusal = self.refusal_rules.iter().find_map(|rule| rule(request));
        let may_drop =
            self.voided_thinking != VoidedThinking::Refuses || request.drops_voided_thinking;
        if thinking_dropped > 0 && !may_drop {
            refusal.get_or_insert(Refusal {
                status: 400,
                error: "Invalid signature: the block is bound to another conversation.".to_owned(),
            });
        }
        if let Some(refusal) = refusal {
            self.refused += 1;
            return Err(refusal);
        }
        let receipt = Receipt {
            usage: self.cache.serve(request.format, &blocks, now),
            thinking_dropped,
            binding,
        };
        self.receipts.push(receipt);
        Ok(receipt)
    }

    /// Returns the blocks that reach the model, and the key of all that are not thinking.
    fn without_voided_thinking<'a>(&self, request: &'a Received) -> (Vec<&'a Block>, u64) {
        let mut binding = 0;
        let mut blocks = Vec::new();
        for block in &request.blocks {
            if let Content::Thinking { signature, .. } = &block.content {
                let is_void = !signature.ends_with(&format!("{binding:016x}"));
                if is_void && self.voided_thinking != VoidedThinking::Accepts {
                    continue;
                }
            } else {
                binding = cache::extend_key(binding, block);
            }
            blocks.push(block);
        }
        (blocks, binding)
    }
}
