//! Streams the records of a history file. Their pictures go to a sink, so that a line of any length
//! takes little memory.

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    ops::ControlFlow,
    path::Path,
    rc::Rc,
};

use cam_api::SkipReason;
use cam_core::{
    exchange::PastHistory,
    hash::Digest,
    json::{Json, Value},
    lift::{Lifter, Sink, Skeleton},
};

use crate::{Receiver, Stopped, Times};

/// A buffer of this size stays in the processor's cache.
const BUFFER: usize = 256 << 10;
/// This much of a line is read to learn its kind.
const OPENING: u64 = 256;
/// The most of one line, or of one history, that is not pictures. A million tokens are about 5 MB.
pub const MAX_TEXT: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// One line of a history file.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The line without its pictures.
    pub line: &'a Skeleton,
    /// The JSON object in it.
    pub value: Value<'a>,
    /// The byte of the file at which it starts, after decompression.
    pub offset: u64,
}

/// What to do with a kind of record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    Read,
    /// It is known to add nothing to the history.
    Ignore,
    Unknown,
}

/// Judges a record by its type, and by the opening of its line.
pub type Judge = fn(kind: &str, opening: &[u8]) -> Interest;

/// One pass over a file.
pub struct Pass<'a> {
    pub path: &'a Path,
    /// The offset of the first record to read.
    pub from: u64,
    /// Whether its bytes and its faults count. They do not where a fork reads its parent's file again.
    pub is_reported: bool,
    pub judge: Judge,
}

/// Takes a record, and says whether to read on.
pub type Visit<'a> =
    &'a mut dyn FnMut(Record<'_>, &mut dyn Receiver) -> Result<ControlFlow<()>, Stopped>;

impl Pass<'_> {
    /// Shows each record that is of interest to `visit`. What cannot be read is passed over.
    pub fn run(&self, receiver: &mut dyn Receiver, visit: Visit<'_>) -> Result<(), Stopped> {
        let Ok(mut lines) = Lines::open(self.path, self.from) else {
            self.skip(receiver, SkipReason::Unreadable);
            return Ok(());
        };
        loop {
            let offset = lines.offset;
            let line = lines.next(self.judge, receiver.sink());
            let bytes = lines.bytes_from_disk.take();
            receiver.note_progress(if self.is_reported { bytes } else { 0 })?;
            let (line, fault) = match line {
                Ok(Line::End) => return Ok(()),
                Ok(Line::Ignored) => continue,
                Ok(Line::Skipped(reason)) => {
                    self.skip(receiver, reason);
                    continue;
                }
                Ok(Line::Whole(line)) => (line, SkipReason::DamagedLine),
                Ok(Line::Unended(line)) => (line, SkipReason::CutOffLine),
                Err(_) => {
                    self.skip(receiver, SkipReason::Unreadable);
                    return Ok(());
                }
            };
            let Ok(json) = Json::parse(&line.text) else {
                self.skip(receiver, fault);
                continue;
            };
            let record = Record {
                line: &line,
                value: json.root(),
                offset,
            };
            match (self.judge)(record.value.get("type").word(), &line.text) {
                Interest::Read if visit(record, receiver)?.is_break() => return Ok(()),
                Interest::Read | Interest::Ignore => {}
                Interest::Unknown => self.skip(receiver, SkipReason::UnknownRecord),
            }
        }
    }

    fn skip(&self, receiver: &mut dyn Receiver, reason: SkipReason) {
        if self.is_reported {
            receiver.note_skipped(reason, self.path);
        }
    }
}

/// Returns the first thing that `find` makes of a file's records, without keeping any picture.
pub fn first_in<T>(
    path: &Path,
    judge: Judge,
    mut find: impl FnMut(Record<'_>) -> Option<T>,
) -> Result<T, SkipReason> {
    let pass = Pass {
        path,
        from: 0,
        is_reported: true,
        judge,
    };
    let mut found = None;
    let mut onlooker = Onlooker(SkipReason::NotAHistory);
    _ = pass.run(&mut onlooker, &mut |record, _| {
        found = find(record);
        Ok(match found {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        })
    });
    found.ok_or(onlooker.0)
}

/// Keeps nothing, but for the reason why nothing may be found.
struct Onlooker(SkipReason);

impl Receiver for Onlooker {
    fn sink(&mut self) -> &mut dyn Sink {
        self
    }

    fn take_history(&mut self, _: PastHistory, _: Times) -> Result<(), Stopped> {
        Ok(())
    }

    fn note_progress(&mut self, _: u64) -> Result<(), Stopped> {
        Ok(())
    }

    fn note_skipped(&mut self, reason: SkipReason, _: &Path) {
        if matches!(reason, SkipReason::Unreadable | SkipReason::CutOffLine) {
            self.0 = reason;
        }
    }
}

impl Sink for Onlooker {
    fn take(&mut self, _: &[u8]) -> bool {
        true
    }

    fn finish(&mut self, _: &[u8]) -> Option<Digest> {
        Some(Digest([0; 32]))
    }

    fn give_back(&mut self, _: &mut Vec<u8>) -> io::Result<()> {
        Ok(())
    }
}

enum Line {
    Whole(Skeleton),
    /// The file ends without a line break.
    Unended(Skeleton),
    Ignored,
    Skipped(SkipReason),
    End,
}

struct Lines {
    reader: BufReader<Box<dyn Read>>,
    offset: u64,
    /// How many bytes have come from the disk since this was last asked.
    bytes_from_disk: Rc<Cell<u64>>,
}

impl Lines {
    fn open(path: &Path, offset: u64) -> io::Result<Self> {
        let mut file = File::open(path)?;
        // An agent that goes on writing must not keep an import from ending.
        let size = file.metadata()?.len();
        let is_compressed = path.extension().is_some_and(|extension| extension == "zst");
        let start = if is_compressed { 0 } else { offset };
        io::Seek::seek(&mut file, io::SeekFrom::Start(start))?;
        let bytes_from_disk = Rc::default();
        let file = CountingReader {
            inner: file.take(size.saturating_sub(start)),
            count: Rc::clone(&bytes_from_disk),
        };
        let mut reader: Box<dyn Read> = if is_compressed {
            Box::new(zstd::Decoder::new(file)?)
        } else {
            Box::new(file)
        };
        io::copy(&mut reader.by_ref().take(offset - start), &mut io::sink())?;
        Ok(Self {
            reader: BufReader::with_capacity(BUFFER, reader),
            offset,
            bytes_from_disk,
        })
    }

    fn next(&mut self, judge: Judge, sink: &mut dyn Sink) -> io::Result<Line> {
        let mut buffer = Vec::new();
        self.offset += self
            .reader
            .by_ref()
            .take(OPENING)
            .read_until(b'\n', &mut buffer)? as u64;
        if buffer.is_empty() {
            return Ok(Line::End);
        }
        let opening = buffer.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&buffer);
        if opening.trim_ascii().is_empty() {
            return Ok(Line::Ignored);
        }
        let is_short = opening.ends_with(b"\n");
        let interest = leading_type(opening).map_or(Interest::Read, |kind| judge(kind, opening));
        if interest != Interest::Read {
            let is_ended = is_short || self.read_rest(&mut |_| {})?;
            return Ok(match interest {
                _ if !is_ended => Line::Skipped(SkipReason::CutOffLine),
                Interest::Unknown => Line::Skipped(SkipReason::UnknownRecord),
                _ => Line::Ignored,
            });
        }

        let mut lifter = Lifter::new(CountingSink { sink, count: 0 });
        let mut length = 0;
        let mut is_huge = false;
        let mut lift = |chunk: &[u8]| {
            length += chunk.len();
            is_huge = is_huge || lifter.write_all(chunk).is_err();
            is_huge |= length.saturating_sub(lifter.sink().count) > MAX_TEXT;
        };
        lift(opening);
        let is_ended = if is_short {
            Ok(true)
        } else {
            self.read_rest(&mut lift)
        };
        // This also ends a run that the sink is in the middle of.
        let lifted = lifter.finish();
        Ok(match (lifted, is_ended?) {
            (Ok((line, _)), true) if !is_huge => Line::Whole(line),
            (Ok((line, _)), false) if !is_huge => Line::Unended(line),
            _ => Line::Skipped(SkipReason::HugeLine),
        })
    }

    /// Passes on the rest of the line. Returns whether it ends with a line break.
    fn read_rest(&mut self, take: &mut dyn FnMut(&[u8])) -> io::Result<bool> {
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok(false);
            }
            let line_break = memchr::memchr(b'\n', buffer);
            let used = line_break.map_or(buffer.len(), |index| index + 1);
            take(&buffer[..used]);
            self.reader.consume(used);
            self.offset += used as u64;
            if line_break.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Returns a record's type, if that comes before anything that is nested in it.
fn leading_type(opening: &[u8]) -> Option<&str> {
    const KEY: &[u8] = b"\"type\":\"";
    let members = opening.strip_prefix(b"{")?;
    let flat = members.split(|byte| b"{[\\".contains(byte)).next()?;
    let value = &flat[memchr::memmem::find(flat, KEY)? + KEY.len()..];
    str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
}

struct CountingReader<R> {
    inner: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        Ok(length)
    }
}

/// Counts the base64 that a sink has taken, which is what a line's skeleton lacks.
struct CountingSink<'a> {
    sink: &'a mut dyn Sink,
    count: usize,
}

impl Sink for CountingSink<'_> {
    fn take(&mut self, block: &[u8]) -> bool {
        let is_taken = self.sink.take(block);
        if is_taken {
            self.count += block.len();
        }
        is_taken
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        let digest = self.sink.finish(block)?;
        self.count += block.len();
        Some(digest)
    }

    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        let before = text.len();
        let result = self.sink.give_back(text);
        self.count = self.count.saturating_sub(text.len() - before);
        result
    }
}
