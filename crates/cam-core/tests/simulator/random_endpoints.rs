//! Seeded conversations with endpoints whose rules are seeded too, and that `cam` knows nothing of.
//!
//! Each endpoint has one, two or three rules. Every rule can be met by some plan, so every
//! conversation must go on. `CAM_SIM_SEEDS` chooses the seeds, and `--nocapture` shows the figures.
//! With `CAM_SIM_TRACE` set, it also shows every attempt of each conversation that missed something.

use std::{collections::BTreeSet, fmt, ops::Range, rc::Rc};

use cam_core::exchange::MAX_ATTEMPTS;
use fastrand::Rng;

use crate::{
    agent::{Agent, Item, Purpose},
    chat::Chat,
    machine::Config,
    picture::{Encoding, Picture, picture},
    provider::{Received, refusals::Refusal},
    random::seeds,
};

const DEFAULT_SEEDS: Range<u64> = 0..14;
const TURNS: usize = 6;
const MOST_NEW_PICTURES: usize = 3;
/// At an endpoint that has bad files, this share of the steps brings one.
const BAD_STEP_CHANCE: f32 = 0.3;
/// The subjects from this one on are the bad files.
const FIRST_BAD_SUBJECT: u32 = 1001;
const MOST_WITHHELD_PERCENT: usize = 1;
const MOST_REPEATED_PERCENT: usize = 10;

#[test]
fn errors_that_say_nothing_are_diagnosed() {
    play_all(Errors::Silent);
}

#[test]
fn server_errors_that_say_nothing_are_diagnosed() {
    play_all(Errors::SilentWith500);
}

#[test]
fn errors_in_known_words_are_diagnosed() {
    play_all(Errors::Worded);
}

#[test]
fn errors_in_known_words_are_diagnosed_without_the_shortcuts() {
    play_all(Errors::WordedButUnread);
}

/// What the endpoint's errors say, and whether `cam` may act on that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Errors {
    Silent,
    /// They look like an outage, so some attempts go to repeating the request.
    SilentWith500,
    Worded,
    WordedButUnread,
}

fn play_all(errors: Errors) {
    let mut all = Tally::default();
    let mut unambiguous = Tally::default();
    for rule_count in 1..=3 {
        let mut total = Tally::default();
        for seed in seeds(DEFAULT_SEEDS) {
            let mut play = Play::new(seed, rule_count, errors);
            for _ in 0..TURNS {
                play.turn();
            }
            if let Some(trace) = &play.trace
                && play.tally.has_miss()
            {
                println!("Seed {seed} with {:?}:\n{trace}", play.rules);
            }
            total.add(&play.tally);
            if !play.rules.iter().any(|rule| rule.is_ambiguous()) {
                unambiguous.add(&play.tally);
            }
        }
        println!("{errors:?}, {rule_count} of the rules: {total}");
        assert!(total.refused_requests > 0);
        all.add(&total);
    }
    println!("{errors:?}, without an ambiguous rule: {unambiguous}");
    assert_eq!(all.needless_copies, 0);
    assert!(all.most_attempts <= MAX_ATTEMPTS);
    assert!(all.withheld * 100 <= all.pictures * MOST_WITHHELD_PERCENT);
    assert!(all.repeated_causes * 100 <= all.refused_requests * MOST_REPEATED_PERCENT);
    assert!(unambiguous.withheld * 1000 <= unambiguous.pictures);
    assert!(unambiguous.repeated_causes * 30 <= unambiguous.refused_requests);
}

#[expect(
    clippy::disallowed_methods,
    reason = "it only chooses what the test prints"
)]
fn is_tracing() -> bool {
    std::env::var_os("CAM_SIM_TRACE").is_some()
}

/// One way in which an endpoint refuses requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rule {
    MaxImages(usize),
    MaxEdge(u32),
    MinEdge(u32),
    MaxImageBytes(u64),
    MaxRequestBytes(u64),
    NoWebp,
    NoFilesInToolResults,
    NoLateSystemMessages,
    NoBreakpoints,
    BadFiles,
}

impl Rule {
    fn pick(random: &mut Rng, count: usize) -> Vec<Self> {
        let mut rules = vec![
            Self::MaxImages(random.usize(1..=6)),
            Self::MaxEdge(random.u32(512..3000)),
            Self::MinEdge(random.u32(10..=32)),
            Self::MaxImageBytes(random.u64(100_000..4_000_000)),
            Self::MaxRequestBytes(random.u64(300_000..8_000_000)),
            Self::NoWebp,
            Self::NoFilesInToolResults,
            Self::NoLateSystemMessages,
            Self::NoBreakpoints,
            Self::BadFiles,
        ];
        random.shuffle(&mut rules);
        rules.truncate(count);
        rules
    }

    /// Returns whether a refusal under it can look just like that of a bad file. Eight attempts
    /// do not always suffice to tell a bad file from one image too many, or from a very low limit on
    /// sizes. And a small picture is not copied at its first refusal, in case a filter has objected.
    fn is_ambiguous(self) -> bool {
        match self {
            Self::MaxImages(_) => true,
            Self::MaxEdge(most) => most < 1000,
            Self::MaxImageBytes(most) => most < 500_000,
            Self::MaxRequestBytes(most) => most < 1_000_000,
            _ => false,
        }
    }

    fn is_broken_by(self, request: &Received) -> bool {
        let files = request.files();
        let any_file = |is_wrong: &dyn Fn(&Picture) -> bool| files.iter().any(is_wrong);
        match self {
            Self::MaxImages(most) => files.len() > most,
            Self::MaxEdge(most) => any_file(&|file| file.width.max(file.height) > most),
            Self::MinEdge(least) => any_file(&|file| file.width.min(file.height) < least),
            Self::MaxImageBytes(most) => any_file(&|file| file.encoded_size() > most),
            Self::MaxRequestBytes(most) => request.size > most,
            Self::NoWebp => any_file(&|file| file.encoding == Encoding::Webp),
            Self::NoFilesInToolResults => request.has_file_in_tool_result,
            Self::NoLateSystemMessages => request.blocks.iter().any(|block| {
                block.message > Some(0) && matches!(&*block.role, "system" | "developer")
            }),
            Self::NoBreakpoints => request.body.contains("prompt_cache_breakpoint"),
            Self::BadFiles => any_file(&|file| file.subject >= FIRST_BAD_SUBJECT),
        }
    }

    fn words(self) -> String {
        match self {
            Self::MaxImages(most) => format!("At most {most} images may be provided."),
            Self::MaxEdge(most) => format!("Image dimensions exceed the maximum of {most} pixels."),
            Self::MinEdge(_) => "The image does not meet the model's restrictions.".to_owned(),
            Self::MaxImageBytes(most) => format!("The image exceeds its size: > {most} bytes"),
            Self::MaxRequestBytes(_) => "Request too large.".to_owned(),
            Self::NoWebp => "Failed to load image or audio file".to_owned(),
            Self::NoFilesInToolResults => "Images are only supported in user messages".to_owned(),
            Self::NoLateSystemMessages => "Unexpected role \"system\".".to_owned(),
            Self::NoBreakpoints => "Unknown parameter: 'prompt_cache_breakpoint'.".to_owned(),
            Self::BadFiles => "The image is sensitive.".to_owned(),
        }
    }
}

/// One conversation with one endpoint.
struct Play {
    seed: u64,
    random: Rng,
    chat: Chat,
    rules: Vec<Rule>,
    /// The rules that have refused an earlier request. Each bad file is a cause of its own.
    met_rules: BTreeSet<Rule>,
    /// The pictures that the user has uploaded in this turn, once they have been sent.
    uploads: Vec<Picture>,
    /// The bad files that have been refused in an earlier request.
    met_bad_files: BTreeSet<u32>,
    /// The files of the requests that were accepted.
    accepted_files: BTreeSet<Picture>,
    /// The size of the largest of those requests.
    largest_accepted: u64,
    next_subject: u32,
    /// Every attempt so far, if that was asked for.
    trace: Option<String>,
    tally: Tally,
}

impl Play {
    fn new(seed: u64, rule_count: usize, errors: Errors) -> Self {
        let mut random = Rng::with_seed(seed * 4 + rule_count as u64);
        let config = Config {
            auto: random.u32(..4) > 0,
            ..Config::default()
        };
        let mut chat = Chat::with(random.choice(Agent::ALL).unwrap(), config);
        chat.uses_shortcuts = errors != Errors::WordedButUnread;
        let rules = Rule::pick(&mut random, rule_count);
        for &rule in &rules {
            let (status, error) = match errors {
                Errors::Silent => (400, "error".to_owned()),
                Errors::SilentWith500 => (500, "error".to_owned()),
                _ => (400, rule.words()),
            };
            let refusal = Refusal { status, error };
            chat.refuse(Rc::new(move |request| {
                rule.is_broken_by(request).then(|| refusal.clone())
            }));
        }
        Self {
            seed,
            random,
            chat,
            rules,
            met_rules: BTreeSet::new(),
            uploads: Vec::new(),
            met_bad_files: BTreeSet::new(),
            accepted_files: BTreeSet::new(),
            largest_accepted: 0,
            next_subject: 1,
            trace: is_tracing().then(String::new),
            tally: Tally::default(),
        }
    }

    fn turn(&mut self) {
        let uploads = self.new_pictures();
        let prompt = format!("Prompt {}.", self.chat.machine.next_number());
        self.chat.history.push(Item::prompt(&prompt, &uploads));
        self.uploads.clear();
        self.send(&uploads);
        self.uploads = uploads;
        for _ in 0..self.random.usize(..3) {
            let returned = self.new_pictures();
            let call = self.chat.call("shell", serde_json::json!({}));
            self.chat.add_result(call, "Done.", &returned);
            self.send(&returned);
        }
        self.chat.reply("Done.");
    }

    fn new_pictures(&mut self) -> Vec<Picture> {
        let count = self.random.usize(..=MOST_NEW_PICTURES);
        let mut pictures: Vec<_> = (0..count).map(|_| self.new_picture()).collect();
        let has_bad_files = self.rules.contains(&Rule::BadFiles);
        if count > 0 && has_bad_files && self.random.f32() < BAD_STEP_CHANCE {
            pictures[self.random.usize(..count)].subject += FIRST_BAD_SUBJECT;
        }
        pictures
    }

    fn new_picture(&mut self) -> Picture {
        self.next_subject += 1;
        let small = picture(self.next_subject).weighing(30_000);
        match self.random.u32(..10) {
            0 => small.sized(200, 8),
            1 => small.encoded_as(Encoding::Webp),
            2 | 3 => small.sized(1920, 1080).weighing(600_000),
            4 => small.sized(2880, 1800).weighing(2_500_000),
            _ => small,
        }
    }

    /// Sends the history, in which these pictures are new, and counts what that took.
    fn send(&mut self, new: &[Picture]) {
        let outcome = self.chat.request(Purpose::Turn);
        let context = format!("seed {} with {:?}", self.seed, self.rules);
        let accepted = outcome.unwrap_or_else(|error| {
            for attempt in &self.chat.attempts {
                let is_broken = |rule: &&Rule| rule.is_broken_by(attempt);
                let broken: Vec<_> = self.rules.iter().filter(is_broken).collect();
                println!("An attempt with {:?} broke {broken:?}.", attempt.subjects());
            }
            panic!("{context} ended in {error:?}")
        });
        let before = self.tally;
        self.count_attempts();
        self.count_pictures(new, &accepted);
        self.count_copies(new);
        self.accepted_files.extend(accepted.files());
        self.largest_accepted = self.largest_accepted.max(accepted.size);
        self.add_to_trace(new, before);
    }

    fn add_to_trace(&mut self, new: &[Picture], before: Tally) {
        let Some(mut trace) = self.trace.take() else {
            return;
        };
        let subjects = |files: &[Picture]| Vec::from_iter(files.iter().map(|file| file.subject));
        let tally = &self.tally;
        trace += &format!(
            "  uploads {:?}, new {:?}: {} repeated, {} withheld, {} copied\n",
            subjects(&self.uploads),
            subjects(new),
            tally.repeated_causes - before.repeated_causes,
            tally.withheld - before.withheld,
            tally.needless_copies - before.needless_copies,
        );
        for attempt in &self.chat.attempts {
            let files: Vec<_> = attempt.files().iter().map(Picture::to_string).collect();
            let broken = self.broken_rules(attempt);
            trace += &format!("    {} {} {broken:?}\n", attempt.size, files.join(" "));
        }
        self.trace = Some(trace);
    }

    fn broken_rules(&self, attempt: &Received) -> Vec<Rule> {
        let rules = self.rules.iter().copied();
        rules.filter(|rule| rule.is_broken_by(attempt)).collect()
    }

    /// A bad file stands for one that a content filter objects to. A copy of it is needless if the
    /// endpoint has accepted its format, its size, and a request as large as the new pictures are.
    fn count_copies(&mut self, new: &[Picture]) {
        let attempts = &self.chat.attempts;
        if attempts.len() == 1 {
            return;
        }
        let retried: Vec<_> = attempts[1..].iter().flat_map(Received::files).collect();
        let is_new = |file: &Picture| new.iter().any(|other| other.subject == file.subject);
        let new_files = attempts[0].files().into_iter().filter(is_new);
        let new_size: u64 = new_files.map(Picture::encoded_size).sum();
        for refused in attempts[0].files() {
            let is_copy = |file: &Picture| file.subject == refused.subject && *file != refused;
            if refused.subject < FIRST_BAD_SUBJECT {
                continue;
            }
            self.tally.bad_files += 1;
            if retried.iter().any(is_copy) {
                self.tally.copied_bad_files += 1;
                let is_needless =
                    self.has_accepted_like_of(refused) && new_size <= self.largest_accepted;
                self.tally.needless_copies += usize::from(is_needless);
            }
        }
    }

    fn has_accepted_like_of(&self, file: Picture) -> bool {
        let long_edge = |file: &Picture| file.width.max(file.height);
        let short_edge = |file: &Picture| file.width.min(file.height);
        let any = |is_alike: &dyn Fn(&Picture) -> bool| self.accepted_files.iter().any(is_alike);
        any(&|other| other.declared_type() == file.declared_type())
            && any(&|other| other.bytes >= file.bytes)
            && any(&|other| long_edge(other) >= long_edge(&file))
            && any(&|other| short_edge(other) <= short_edge(&file))
    }

    fn count_attempts(&mut self) {
        let attempts = &self.chat.attempts;
        self.tally.requests += 1;
        self.tally.attempts += attempts.len();
        self.tally.most_attempts = self.tally.most_attempts.max(attempts.len());
        if attempts.len() == 1 {
            return;
        }
        let broken = self.broken_rules(&attempts[0]);
        let mut bad_files = attempts[0].subjects();
        bad_files.retain(|&subject| subject >= FIRST_BAD_SUBJECT);
        let is_new = |rule: &Rule| match rule {
            Rule::BadFiles => bad_files
                .iter()
                .any(|bad| !self.met_bad_files.contains(bad)),
            _ => !self.met_rules.contains(rule),
        };
        self.tally.refused_requests += 1;
        self.tally.repeated_causes += usize::from(!broken.iter().any(is_new));
        self.met_rules.extend(broken);
        self.met_bad_files.extend(bad_files);
    }

    /// A sound picture is withheld needlessly if the limit on their number had room for it. Every
    /// other rule can be met without withholding one. An upload counts again in each step of its turn.
    fn count_pictures(&mut self, new: &[Picture], accepted: &Received) {
        let is_sound = |file: &&Picture| file.subject < FIRST_BAD_SUBJECT;
        let wanted = self.uploads.iter().chain(new).filter(is_sound);
        let mut possible = wanted.clone().count();
        for rule in &self.rules {
            if let Rule::MaxImages(most) = rule {
                possible = possible.min(*most);
            }
        }
        let subjects = accepted.subjects();
        let sent = wanted
            .filter(|file| subjects.contains(&file.subject))
            .count();
        self.tally.pictures += possible;
        self.tally.withheld += possible.saturating_sub(sent);
    }
}

/// What the requests of some conversations took.
#[derive(Clone, Copy, Default)]
struct Tally {
    requests: usize,
    attempts: usize,
    most_attempts: usize,
    /// The requests whose first attempt was refused.
    refused_requests: usize,
    /// Those of them that broke only rules which had been met before.
    repeated_causes: usize,
    /// The sound pictures of their turns that some plan could have sent.
    pictures: usize,
    /// Those of them that were not sent.
    withheld: usize,
    /// The bad files that were refused.
    bad_files: usize,
    /// Those of them of which a retry had an altered copy.
    copied_bad_files: usize,
    /// Those of them whose format and size had been accepted before.
    needless_copies: usize,
}

impl Tally {
    fn has_miss(&self) -> bool {
        self.repeated_causes + self.withheld + self.needless_copies > 0
    }

    fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.attempts += other.attempts;
        self.most_attempts = self.most_attempts.max(other.most_attempts);
        self.refused_requests += other.refused_requests;
        self.repeated_causes += other.repeated_causes;
        self.pictures += other.pictures;
        self.withheld += other.withheld;
        self.bad_files += other.bad_files;
        self.copied_bad_files += other.copied_bad_files;
        self.needless_copies += other.needless_copies;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let retries = self.attempts - self.requests;
        let mean = 1.0 + retries as f64 / self.refused_requests as f64;
        write!(
            f,
            "{} of {} requests refused, {} for a cause that was met before; \
             {mean:.2} attempts for each of those, and {} at most; {} of {} pictures withheld needlessly; \
             {} of {} bad files copied, {} of them needlessly",
            self.refused_requests,
            self.requests,
            self.repeated_causes,
            self.most_attempts,
            self.withheld,
            self.pictures,
            self.copied_bad_files,
            self.bad_files,
            self.needless_copies,
        )
    }
}
