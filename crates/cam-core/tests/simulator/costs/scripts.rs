//! Generates conversations of many kinds, as plain data. Sizes of text are in tokens.

use std::{ops::RangeInclusive, time::Duration};

use fastrand::Rng;

use crate::picture::{Picture, picture};

/// What a conversation is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A screenshot of a bug, a long fix, and some short follow-ups.
    BugFix,
    /// One mock-up, which most turns need.
    MockUp,
    /// Questions about one photo, or about a few in turn.
    PhotoChat,
    /// Coding, with a paste every few turns.
    Pastes,
    /// A short chat in which nearly every turn compares pictures, which may be photos of 2.5 MB.
    Comparison,
    /// A set of scanned pages, and questions about single ones.
    PageSet,
    /// Work on a user interface, with mock-ups and many screenshots.
    UiLoop,
    /// A chat in which most turns generate a picture.
    Keyframes,
    /// Long turns with a screenshot at every step.
    ComputerUse,
}

/// A prompt, and all the work on it.
#[derive(Debug, Default)]
pub struct Turn {
    /// The time before the prompt.
    pub pause: Duration,
    /// The length of the prompt.
    pub prompt: usize,
    /// The pictures that go with it.
    pub uploads: Vec<Picture>,
    /// The earlier pictures that the model must see. It fetches those that it does not.
    pub needs: Vec<Picture>,
    /// The results of the model's tool calls.
    pub steps: Vec<Step>,
    /// The length of the final reply.
    pub reply: usize,
    /// Whether that reply ends in a question.
    pub asks: bool,
}

/// The result of one tool call.
#[derive(Debug)]
pub struct Step {
    /// The length of its text.
    pub text: usize,
    /// Its picture.
    pub image: Option<Picture>,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 9] = [
        Self::BugFix,
        Self::MockUp,
        Self::PhotoChat,
        Self::Pastes,
        Self::Comparison,
        Self::PageSet,
        Self::UiLoop,
        Self::Keyframes,
        Self::ComputerUse,
    ];

    /// Returns the kind of a seed's conversation.
    pub fn of(seed: u64) -> Self {
        Self::ALL[seed as usize % Self::ALL.len()]
    }

    /// Returns whether its conversations have few pictures.
    pub fn has_few_pictures(self) -> bool {
        matches!(
            self,
            Self::BugFix | Self::MockUp | Self::PhotoChat | Self::Pastes | Self::Comparison
        )
    }
}

/// Returns a seed's conversation. Half have breaks that outlast a cache, and half have heavy files.
pub fn generate(seed: u64) -> Vec<Turn> {
    let mut random = Rng::with_seed(seed);
    let mut writer = Writer {
        has_breaks: random.bool(),
        is_heavy: random.bool(),
        random,
        pictures: Vec::new(),
    };
    match Kind::of(seed) {
        Kind::BugFix => writer.bug_fix(),
        Kind::MockUp => writer.mock_up(),
        Kind::PhotoChat => writer.photo_chat(),
        Kind::Pastes => writer.pastes(),
        Kind::Comparison => writer.comparison(),
        Kind::PageSet => writer.page_set(),
        Kind::UiLoop => writer.ui_loop(),
        Kind::Keyframes => writer.keyframes(),
        Kind::ComputerUse => writer.computer_use(),
    }
}

struct Writer {
    random: Rng,
    has_breaks: bool,
    is_heavy: bool,
    pictures: Vec<Picture>,
}

impl Writer {
    fn bug_fix(&mut self) -> Vec<Turn> {
        let screenshot = self.upload();
        let mut turns = self.opening(screenshot, 5..=35);
        for _ in 0..self.random.usize(1..=5) {
            let mut turn = self.work(0..=4);
            if self.chance(0.1) {
                turn.needs.push(screenshot);
            }
            turns.push(turn);
        }
        turns
    }

    fn mock_up(&mut self) -> Vec<Turn> {
        let mock_up = self.upload();
        let mut turns = self.opening(mock_up, 1..=8);
        for _ in 0..self.random.usize(2..=14) {
            let mut turn = self.work(1..=5);
            if self.chance(0.85) {
                turn.needs.push(mock_up);
            }
            turns.push(turn);
        }
        turns
    }

    fn photo_chat(&mut self) -> Vec<Turn> {
        let mut turns = Vec::new();
        for _ in 0..self.random.usize(3..=14) {
            let mut turn = self.work(0..=0);
            if turns.is_empty() || self.chance(0.12) {
                turn.uploads.push(self.upload());
            } else if self.chance(0.85) {
                turn.needs.extend(self.pictures.last());
            }
            turns.push(turn);
        }
        turns
    }

    fn pastes(&mut self) -> Vec<Turn> {
        let interval = self.random.usize(2..=5);
        let first = self.random.usize(..interval);
        let mut turns = Vec::new();
        for number in 0..self.random.usize(5..=14) {
            let mut turn = self.work(1..=9);
            turn.needs = self.recall(0.08);
            if number % interval == first {
                turn.uploads.push(self.upload());
            }
            turns.push(turn);
        }
        turns
    }

    fn comparison(&mut self) -> Vec<Turn> {
        /// What the turns after the first compare.
        enum Compared {
            /// The first turn's pictures with each other.
            Set,
            /// A new attempt with the first picture.
            WithReference,
            /// A new picture with the one before it.
            WithPrevious,
        }
        let (compared, count) = match self.random.u32(..3) {
            0 => (Compared::Set, self.random.usize(1..=3)),
            1 => (Compared::WithReference, 1),
            _ => (Compared::WithPrevious, 1),
        };
        let first: Vec<_> = (0..count).map(|_| self.photo()).collect();
        let mut turns = vec![self.work(0..=1)];
        turns[0].uploads.clone_from(&first);
        for _ in 0..self.random.usize(3..=10) {
            let mut turn = self.work(0..=1);
            turn.needs = match compared {
                _ if self.chance(0.1) => Vec::new(),
                Compared::Set | Compared::WithReference => first.clone(),
                Compared::WithPrevious => Vec::from_iter(self.pictures.last().copied()),
            };
            match compared {
                Compared::Set => {}
                Compared::WithReference => turn.uploads.push(self.upload()),
                Compared::WithPrevious => turn.uploads.push(self.photo()),
            }
            turns.push(turn);
        }
        turns
    }

    fn page_set(&mut self) -> Vec<Turn> {
        let mut turns = vec![self.work(0..=2)];
        for _ in 0..self.random.usize(6..=20) {
            let page = self.image(1240, 1754, 150_000, 700_000);
            turns[0].uploads.push(page);
        }
        for _ in 0..self.random.usize(2..=12) {
            let mut turn = self.work(0..=2);
            turn.needs = self.recall(0.5);
            turns.push(turn);
        }
        turns
    }

    fn ui_loop(&mut self) -> Vec<Turn> {
        let mut turns = Vec::new();
        for _ in 0..self.random.usize(4..=18) {
            let mut turn = self.work(2..=7);
            turn.needs = self.recall(0.15);
            if self.chance(0.4) {
                turn.uploads.push(self.upload());
            }
            for step in &mut turn.steps {
                if self.chance(0.4) {
                    *step = self.screenshot();
                }
            }
            turns.push(turn);
        }
        turns
    }

    fn keyframes(&mut self) -> Vec<Turn> {
        let mut turns = Vec::new();
        for _ in 0..self.random.usize(6..=30) {
            let mut turn = self.work(0..=0);
            turn.needs = self.recall(0.15);
            if self.chance(0.35) {
                turn.uploads.push(self.keyframe());
            }
            if self.chance(0.75) {
                let image = Some(self.keyframe());
                turn.steps.push(Step { text: 40, image });
            }
            turns.push(turn);
        }
        turns
    }

    fn computer_use(&mut self) -> Vec<Turn> {
        let mut turns = Vec::new();
        for _ in 0..self.random.usize(1..=3) {
            let mut turn = self.work(0..=0);
            for _ in 0..self.random.usize(10..=70) {
                turn.steps.push(self.screenshot());
            }
            turns.push(turn);
        }
        turns
    }

    /// Returns the work on an upload. One time in four, the model first asks a question.
    fn opening(&mut self, upload: Picture, steps: RangeInclusive<usize>) -> Vec<Turn> {
        let mut work = self.work(steps);
        if !self.chance(0.25) {
            work.uploads.push(upload);
            return vec![work];
        }
        let question = Turn {
            uploads: vec![upload],
            asks: true,
            ..self.work(0..=1)
        };
        work.needs.push(upload);
        vec![question, work]
    }

    /// Returns a turn without pictures. Some replies close with an offer, which is a question too.
    fn work(&mut self, steps: RangeInclusive<usize>) -> Turn {
        let mut turn = Turn {
            pause: self.pause(),
            prompt: self.random.usize(15..=200),
            reply: self.random.usize(80..=450),
            asks: self.chance(0.15),
            ..Turn::default()
        };
        for _ in 0..self.random.usize(steps) {
            let longest = if self.chance(0.3) { 4000 } else { 800 };
            let text = self.random.usize(50..=longest);
            turn.steps.push(Step { text, image: None });
        }
        turn
    }

    fn pause(&mut self) -> Duration {
        let seconds = match self.random.u32(..100) {
            0..6 if self.has_breaks => 90 * 60,
            6..24 if self.has_breaks => self.random.u64(6..=25) * 60,
            _ => self.random.u64(15..=200),
        };
        Duration::from_secs(seconds)
    }

    /// With some chance, returns one of the earlier pictures.
    fn recall(&mut self, chance: f64) -> Vec<Picture> {
        if !self.chance(chance) {
            return Vec::new();
        }
        let recalled = self.random.choice(&self.pictures);
        recalled.into_iter().copied().collect()
    }

    fn upload(&mut self) -> Picture {
        let sizes = [(800, 600), (1280, 720), (1568, 1176), (1920, 1080)];
        let (width, height) = self.random.choice(sizes).unwrap();
        self.image(width, height, 200_000, 1_400_000)
    }

    fn photo(&mut self) -> Picture {
        self.image(2000, 1500, 450_000, 2_500_000)
    }

    fn keyframe(&mut self) -> Picture {
        self.image(1024, 1536, 320_000, 1_100_000)
    }

    fn screenshot(&mut self) -> Step {
        Step {
            text: self.random.usize(20..=120),
            image: Some(self.image(1280, 720, 60_000, 250_000)),
        }
    }

    /// Pictures are made in the order in which they occur, so a subject is the number of its ID.
    fn image(&mut self, width: u32, height: u32, light: u64, heavy: u64) -> Picture {
        let bytes = if self.is_heavy { heavy } else { light };
        let subject = self.pictures.len() as u32 + 1;
        let image = picture(subject).sized(width, height).weighing(bytes);
        self.pictures.push(image);
        image
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.random.f64() < chance
    }
}
