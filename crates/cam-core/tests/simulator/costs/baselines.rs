//! What a conversation costs without `cam`, under the policies that it is compared with.

use cam_core::{formats::Format, units::Timestamp};

use super::{
    play::{
        Account, Bill, REQUEST_TIME, SYSTEM_TOKENS, THINKING_TOKENS, TOOL_TOKENS, filler,
        reply_text,
    },
    scripts::Turn,
};
use crate::{
    picture::Picture,
    provider::{Block, Content, Provider, Received, tokens},
};

/// About what a placeholder comes to.
const PLACEHOLDER_TOKENS: usize = 20;

/// Which pictures of the history are sent. The model can fetch the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// All of them, as without a proxy.
    Everything,
    /// Those of the turn that is under way, as in the original tool.
    ThisTurn,
    /// The newest three, and any that the model has not answered yet.
    LastThree,
}

/// Plays a conversation under a policy.
pub fn play(account: Account, policy: Policy, turns: &[Turn]) -> Bill {
    let mut player = Player::new(account, policy);
    for turn in turns {
        player.play_turn(turn, Some);
    }
    account.bill(&player.provider)
}

/// Returns a lower bound for any policy. It knows the future, and its edits cost nothing: it pays
/// for the text, writes each picture once, and reads it only in the turns that need it.
pub fn clairvoyant_bound(account: Account, turns: &[Turn]) -> f64 {
    let mut player = Player::new(account, Policy::Everything);
    let tokens_of = |&file: &Picture| tokens(account.agent.format(), &Content::File(file)).0 as f64;
    let mut pictures = 0.0;
    for turn in turns {
        player.play_turn(turn, |_| None);
        let steps = turn.steps.len() as f64;
        let uploads: f64 = turn.uploads.iter().map(tokens_of).sum();
        let needed: f64 = turn.needs.iter().map(tokens_of).sum();
        let images = turn.steps.iter().flat_map(|step| &step.image);
        let from_tools: f64 = images.map(tokens_of).sum();
        pictures += (uploads + from_tools) * account.write;
        pictures += (uploads * steps + needed * (steps + 1.0)) * account.read;
    }
    account.bill(&player.provider).cost + pictures
}

/// Returns what even that policy must pay besides, if it has a fetch tool and obeys the rule that
/// pictures leave after a finished turn without other work. Only the first turn's are counted.
pub fn price_of_leaving(account: Account, turns: &[Turn]) -> f64 {
    let requests: usize = turns.iter().map(|turn| turn.steps.len() + 1).sum();
    let tools = TOOL_TOKENS as f64 * (account.write + (requests - 1) as f64 * account.read);
    let first = &turns[0];
    let has_left = |picture: &&Picture| first.uploads.contains(picture);
    let needs_one = |turn: &Turn| turn.needs.iter().any(|picture| has_left(&picture));
    let must_leave = first.steps.is_empty() && !first.asks;
    let Some(needed) = turns.iter().position(needs_one).filter(|_| must_leave) else {
        return tools;
    };
    let extra_request = (SYSTEM_TOKENS + TOOL_TOKENS) as f64 * account.read;

    let tokens_of = |&file: &Picture| tokens(account.agent.format(), &Content::File(file)).0;
    let fetched = turns[needed].needs.iter().filter(has_left);
    let mut rewritten: u64 = fetched.map(tokens_of).sum();
    let mut time_away = REQUEST_TIME;
    let mut sent_since = first.reply as u64;
    for turn in &turns[1..=needed] {
        time_away += turn.pause + REQUEST_TIME;
        sent_since += turn.prompt as u64 + turn.uploads.iter().map(tokens_of).sum::<u64>();
    }
    // While the pictures are cached in their old places, it can rewrite what follows them instead.
    if time_away < account.provider().cache.lifetime {
        rewritten = rewritten.min(sent_since);
    }
    tools + extra_request + rewritten as f64 * (account.write - account.read)
}

struct Player {
    format: Format,
    policy: Policy,
    provider: Provider,
    request: Received,
    /// The index of the first block of the turn that is under way.
    turn_start: usize,
    now: Timestamp,
}

impl Player {
    fn new(account: Account, policy: Policy) -> Self {
        let format = account.agent.format();
        let mut player = Self {
            format,
            policy,
            provider: account.provider(),
            request: Received {
                has_file_in_tool_result: false,
                format,
                body: String::new(),
                blocks: Vec::new(),
                size: 0,
                drops_voided_thinking: false,
            },
            turn_start: 0,
            now: Timestamp(0),
        };
        let tools = match policy {
            Policy::Everything => 0,
            Policy::ThisTurn | Policy::LastThree => TOOL_TOKENS,
        };
        player.add(Content::Text(filler(SYSTEM_TOKENS + tools)));
        player
    }

    /// `shown` gives the picture that the agent puts into its history, if it puts any.
    fn play_turn(&mut self, turn: &Turn, shown: fn(Picture) -> Option<Picture>) {
        self.now = self.now.plus(turn.pause);
        self.turn_start = self.request.blocks.len();
        self.send(turn.prompt, turn.uploads.iter().copied().filter_map(shown));
        for needed in turn.needs.iter().copied().filter_map(shown) {
            if !self.request.files().contains(&needed) {
                self.answer(Content::Call("fetch".to_owned()));
                self.send(5, [needed]);
            }
        }
        for step in &turn.steps {
            self.answer(Content::Call("shell".to_owned()));
            self.send(step.text, step.image.and_then(shown));
        }
        self.answer(Content::Text(reply_text(turn)));
    }

    fn add(&mut self, content: Content) {
        self.request.blocks.push(Block {
            message: None,
            role: String::new(),
            content,
            has_breakpoint: false,
        });
    }

    fn answer(&mut self, content: Content) {
        if self.format == Format::Messages {
            let binding = self.provider.receipts.last().unwrap().binding;
            self.add(Content::Thinking {
                signature: format!("{binding:016x}"),
                length: filler(THINKING_TOKENS).len(),
            });
        }
        self.add(content);
    }

    fn send(&mut self, text: usize, files: impl IntoIterator<Item = Picture>) {
        let first_new = self.request.blocks.len();
        self.add(Content::Text(filler(text)));
        for file in files {
            self.add(Content::File(file));
        }
        let last = self.request.blocks.len() - 1;
        let mut newer_files = 0;
        for (index, block) in self.request.blocks.iter_mut().enumerate().rev() {
            block.has_breakpoint = index == 0 || index == last;
            if !matches!(block.content, Content::File(_)) {
                continue;
            }
            let is_sent = match self.policy {
                Policy::Everything => true,
                Policy::ThisTurn => index >= self.turn_start,
                Policy::LastThree => newer_files < 3 || index >= first_new,
            };
            if !is_sent {
                block.content = Content::Text(filler(PLACEHOLDER_TOKENS));
            }
            newer_files += 1;
        }
        self.now = self.now.plus(REQUEST_TIME);
        self.provider.serve(&self.request, self.now).unwrap();
    }
}
