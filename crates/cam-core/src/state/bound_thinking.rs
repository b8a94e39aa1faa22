//! Where a history has thinking that an edit before it would void.

use serde::{Deserialize, Serialize};

use crate::{request::ParsedRequest, units::Tokens};

/// The most replies that are told apart. Older ones count as part of the oldest of these.
const MAX_REPLIES: usize = 32;

/// The signed thinking of a history, for an endpoint that checks what precedes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoundThinking {
    /// The index of each message that has some, and roughly how much it has.
    replies: Vec<(usize, Tokens)>,
    /// How many blocks there are in all.
    blocks: u64,
}

impl BoundThinking {
    /// Finds the thinking of a request.
    pub fn of(request: &ParsedRequest<'_>) -> Self {
        let mut thinking = Self::default();
        for (index, message) in request.messages.iter().enumerate() {
            for block in message.blocks.iter().filter(|block| block.is_thinking()) {
                thinking.add(index, block.thinking_tokens());
            }
        }
        thinking
    }

    /// Adds a block that follows all the others.
    pub fn add(&mut self, message: usize, tokens: Tokens) {
        self.blocks += 1;
        self.replies.push((message, tokens));
        if self.replies.len() > MAX_REPLIES {
            let (_, oldest) = self.replies.remove(0);
            self.replies[0].1 += oldest;
        }
    }

    /// Returns how much an edit of this message would void.
    pub fn after(&self, message: usize) -> Tokens {
        let later = self.replies.iter().filter(|&&(index, _)| index > message);
        later.map(|&(_, tokens)| tokens).sum()
    }

    /// Returns roughly how much so many of its blocks hold.
    pub fn of_blocks(&self, count: u64) -> Tokens {
        Tokens(self.after(0).0 * count / self.blocks.max(1))
    }
}
