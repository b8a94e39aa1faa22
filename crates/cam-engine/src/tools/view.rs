//! `cam_view_image`: originals, regions, PDF pages, a contact sheet, or files to work with.

use std::{collections::BTreeSet, sync::Arc};

use base64::Engine as _;
use cam_api::{AttachmentId, Kind};
use cam_core::{
    catalog::Facts,
    ledger::Setting,
    limits::Limits,
    price::{clip, text_tokens},
    say,
    view::Format,
    wording::{OVERVIEW_LABEL, Wording, fetched_label, quoted, size},
};
use cam_media::{Fit, MAX_TILES, Rendition};
use cam_store::{BASE64, Conversation, Found, Intake, Purpose, Store};
use serde_json::{Value, json};

use super::{
    Error,
    arguments::{Arguments, Bad},
    text, unchecked,
};
use crate::{
    api::known_ids,
    contents::{Stored, facts_of, within},
};

/// Base64 in one reply. Agents drop a message of 16 MB, and a script in Codex passes on 8 MiB.
const REPLY_BYTES: u64 = 14_500_000;
const SCRIPTED_REPLY_BYTES: u64 = 8_000_000;
/// Claude Code cuts a reply at 25,000 tokens, counting about 1,600 for an image.
const REPLY_TOKENS: u64 = 22_000;
const IMAGE_TOKENS: u64 = 1600;
const PAGE_TEXT_TOKENS: u64 = 6000;
/// Large enough to read, and within what no agent shrinks.
const DRAWN_EDGE: u64 = 1568;

struct Answer<'a> {
    store: &'a Arc<Store>,
    family: i64,
    wording: &'a Wording,
    format: Format,
    limits: Limits,
    content: Vec<Value>,
    /// What the reply still has room for.
    bytes: u64,
    tokens: u64,
    shown: usize,
    /// What did not fit.
    rest: Vec<String>,
}

pub fn answer(
    store: &Arc<Store>,
    conversation: &Conversation,
    wording: &Wording,
    arguments: &Value,
) -> Result<Vec<Value>, Error> {
    let strings = &wording.0;
    let arguments = match Arguments::read(arguments) {
        Ok(arguments) if arguments.region.is_some() && arguments.ids.len() != 1 => {
            return Err(Error::Advice(say!(strings, "tool-region-of-one")));
        }
        Ok(arguments) => arguments,
        Err(Bad(name, example)) => {
            return Err(Error::Advice(say!(
                strings,
                "tool-bad-argument",
                name = name,
                example = example
            )));
        }
    };
    let (found, mut problems, setting) =
        store.read(|db| look_up(db, conversation, &arguments.ids, wording))?;
    let (format, scripted) = setting
        .as_ref()
        .map_or((Format::Messages, false), |setting| {
            (setting.format, setting.scripted)
        });
    let limits = setting.map_or(Limits::of(format, ""), |setting| setting.limits);
    let bytes = if scripted {
        SCRIPTED_REPLY_BYTES
    } else {
        REPLY_BYTES
    };
    let mut answer = Answer {
        store,
        family: conversation.family,
        wording,
        format,
        limits,
        content: Vec::new(),
        bytes,
        tokens: REPLY_TOKENS,
        shown: 0,
        rest: Vec::new(),
    };

    let failed = |id: String, error: anyhow::Error| {
        say!(strings, "tool-failed", id = id, cause = error.to_string())
    };
    if arguments.overview && !found.is_empty() {
        problems.extend(
            answer
                .overview(&found)
                .err()
                .map(|error| failed("overview".to_owned(), error)),
        );
    }
    for found in found
        .iter()
        .filter(|_| !arguments.overview || arguments.save)
    {
        let shown = match found.facts.kind() {
            _ if arguments.save => answer.save(found),
            Kind::Pdf => answer.pages(found, arguments.pages.as_deref()),
            Kind::Image => answer.image(found, arguments.region),
        };
        problems.extend(
            shown
                .err()
                .map(|error| failed(found.entry.id.to_string(), error)),
        );
    }
    if !answer.rest.is_empty() {
        problems.push(say!(
            strings,
            "tool-more",
            rest = clip(&answer.rest.join(", "), 500)
        ));
    }
    let problems = problems.join("\n");
    if answer.content.is_empty() {
        return Err(Error::Advice(problems));
    }
    answer
        .content
        .extend((!problems.is_empty()).then(|| text(problems)));
    Ok(answer.content)
}

/// What may be shown, and a line for each that may not. No IDs stand for all.
fn look_up(
    db: &cam_store::Db<'_>,
    conversation: &Conversation,
    ids: &[AttachmentId],
    wording: &Wording,
) -> cam_store::Result<(Vec<Found>, Vec<String>, Option<Setting>)> {
    /// Of the lines about single IDs.
    const MAX_PROBLEMS: usize = 20;
    let (ledger, family) = (db.ledger(conversation.key)?, conversation.family);
    let unchecked = unchecked(db, conversation, &ledger)?;
    let all: BTreeSet<_> = if ids.is_empty() {
        db.catalog(family)?
            .entries
            .into_keys()
            .filter(|id| !unchecked.contains(id))
            .collect()
    } else {
        BTreeSet::new()
    };
    let (mut found, mut problems, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    for id in ids.iter().chain(&all) {
        match db.attachment(family, *id)? {
            Some(one) if unchecked.contains(&one.entry.id) => problems.push(say!(
                wording.0,
                "tool-unchecked",
                id = one.entry.id.to_string()
            )),
            Some(one) => found.push(one),
            None if db.was_handed_out(family, *id)? => {
                problems.push(say!(wording.0, "tool-forgotten", id = id.to_string()))
            }
            None => unknown.push(id.to_string()),
        }
    }
    problems.truncate(MAX_PROBLEMS);
    if !unknown.is_empty() || found.is_empty() && problems.is_empty() {
        let id = if unknown.is_empty() {
            "IMG-001".to_owned()
        } else {
            clip(&unknown.join(", "), 60)
        };
        problems.push(say!(
            wording.0,
            "tool-unknown-id",
            id = id,
            known = known_ids(db, family)?
        ));
    }
    Ok((found, problems, ledger.setting))
}

impl Answer<'_> {
    fn fit(&self, edge: u64) -> Fit {
        within(
            edge.min(self.limits.image_edge),
            self.limits.image_bytes.min(SCRIPTED_REPLY_BYTES),
        )
    }

    /// Whether there is room, which the first always has. After one has found none, the rest keep their order.
    fn reserve(&mut self, bytes: u64, tokens: u64) -> bool {
        let has_room = bytes <= self.bytes && tokens <= self.tokens;
        let within_count = bytes == 0 || (self.shown as u64) < self.limits.images;
        let fits = self.shown == 0 || self.rest.is_empty() && has_room && within_count;
        if fits {
            self.bytes = self.bytes.saturating_sub(bytes);
            self.tokens = self.tokens.saturating_sub(tokens);
            self.shown += 1;
        }
        fits
    }

    fn push(&mut self, label: String, media_type: &str, bytes: &[u8]) {
        self.content.push(text(label));
        self.content.push(Value::from_iter([
            ("type", json!("image")),
            ("mimeType", json!(media_type)),
            ("data", BASE64.encode(bytes).into()),
        ]));
    }

    /// It is stored, so that it is known for a view when it comes back in a request.
    fn push_made(&mut self, of: Option<AttachmentId>, label: String, made: &Rendition) {
        Stored {
            store: self.store,
            family: self.family,
            intake: &mut Intake::new(self.store.clone()),
        }
        .keep(of, Purpose::View, made);
        self.push(label, made.media_type, &made.bytes);
    }

    fn read(&self, found: &Found) -> anyhow::Result<Vec<u8>> {
        if let Some(defect) = &found.facts.defect {
            anyhow::bail!("the file is {defect}");
        }
        Ok(self.store.blobs.read(found.entry.digest)?)
    }

    fn image(&mut self, found: &Found, region: Option<[u32; 4]>) -> anyhow::Result<()> {
        let Found { entry, facts, .. } = found;
        let fits = facts.length() <= self.limits.image_bytes
            && (self.shown > 0 || facts.length() <= self.bytes)
            && facts.edge() <= self.limits.image_edge;
        let as_it_is = region.is_none()
            && fits
            && !facts.flawed
            && self.format.takes(&facts.media_type, facts.animated);
        if !self.reserve(
            if as_it_is {
                facts.length()
            } else {
                self.fit(u64::MAX).max_bytes / 3 * 4
            },
            IMAGE_TOKENS,
        ) {
            self.rest.push(entry.id.to_string());
            return Ok(());
        }
        let bytes = self.read(found)?;
        let name = entry
            .name
            .as_deref()
            .map(|name| format!(" {}", quoted(name, 16)))
            .unwrap_or_default();
        let label = |detail: String| format!("{}{name} {detail}]", fetched_label(entry.id));
        if as_it_is {
            self.push(label(size(facts)), &facts.media_type, &bytes);
        } else if let Some(region) = region {
            let region @ [.., width, height] =
                cam_media::clip_region(region, (facts.width, facts.height))?;
            let made = cam_media::crop(&bytes, region, self.fit(u64::MAX))?;
            let mut detail = say!(
                self.wording.0,
                "tool-region",
                region = format!("{region:?}").replace(['[', ']'], ""),
                original = size(facts)
            );
            if made.width != width {
                detail = format!(
                    "{detail}, {}",
                    self.wording.fitted(
                        &Facts {
                            width,
                            height,
                            ..Facts::default()
                        },
                        &facts_of(&made)
                    )
                );
            }
            self.push_made(Some(entry.id), label(detail), &made);
        } else {
            let made = cam_media::fit(&bytes, self.fit(u64::MAX))?;
            self.push_made(
                Some(entry.id),
                label(self.wording.fitted(facts, &facts_of(&made))),
                &made,
            );
        }
        Ok(())
    }

    /// Each page as text and as a picture, since not every agent passes a PDF on.
    fn pages(&mut self, found: &Found, wanted: Option<&[u32]>) -> anyhow::Result<()> {
        let (id, count, bytes) = (
            found.entry.id,
            found.facts.pages.unwrap_or(0),
            self.read(found)?,
        );
        // A range may run past the end, but not start there.
        let pages: Vec<_> = wanted.map_or_else(
            || (1..=count).collect(),
            |pages| {
                pages
                    .iter()
                    .copied()
                    .filter(|&page| page <= count || page == pages[0])
                    .collect()
            },
        );
        let texts = cam_media::pdf_text(
            &bytes,
            &pages[..pages.len().min((REPLY_TOKENS / IMAGE_TOKENS) as usize + 1)],
        )?;
        for (index, (page, words)) in pages.iter().zip(texts).enumerate() {
            let words = if text_tokens(&words) > PAGE_TEXT_TOKENS {
                clip(&words, PAGE_TEXT_TOKENS)
            } else {
                words
            };
            let drawn = if self.limits.images > 0 {
                cam_media::render_page(&bytes, *page, self.fit(DRAWN_EDGE)).ok()
            } else {
                None
            };
            if !self.reserve(
                drawn.as_ref().map_or(0, |drawn| facts_of(drawn).length()),
                IMAGE_TOKENS + text_tokens(&words),
            ) {
                self.rest.push(say!(
                    self.wording.0,
                    "tool-more-pages",
                    id = id.to_string(),
                    pages = ranges(&pages[index..])
                ));
                break;
            }
            // A page's own words must not pass for one of our labels.
            let words = words.replace(" fetched", "\u{a0}fetched");
            self.content.push(text(format!(
                "{}\n{words}",
                say!(
                    self.wording.0,
                    "tool-page-text",
                    id = id.to_string(),
                    page = *page
                )
            )));
            if let Some(drawn) = drawn {
                let label = format!(
                    "{} {}]",
                    fetched_label(id),
                    say!(self.wording.0, "tool-page", page = *page, pages = count)
                );
                self.push_made(Some(id), label, &drawn);
            }
        }
        Ok(())
    }

    fn overview(&mut self, found: &[Found]) -> anyhow::Result<()> {
        let (tiles, rest) = found.split_at(found.len().min(MAX_TILES));
        let read = |found: &Found| {
            (
                found.entry.id.to_string(),
                self.store
                    .blobs
                    .read(found.entry.digest)
                    .unwrap_or_default(),
            )
        };
        let sheet = cam_media::contact_sheet(tiles.iter().map(read), self.fit(2000))?;
        self.push_made(
            None,
            format!(
                "{OVERVIEW_LABEL} {}]",
                say!(self.wording.0, "tool-overview", count = tiles.len())
            ),
            &sheet,
        );
        self.rest.extend(
            rest.first()
                .zip(rest.last())
                .map(|(first, last)| format!("{}~{}", first.entry.id, last.entry.id)),
        );
        Ok(())
    }

    fn save(&mut self, found: &Found) -> anyhow::Result<()> {
        /// For a line with a path.
        const TOKENS: u64 = 60;
        let id = found.entry.id.to_string();
        if self.tokens < TOKENS {
            self.rest.push(id);
            return Ok(());
        }
        self.tokens -= TOKENS;
        let name = format!("{id}.{}", cam_media::extension(&found.facts.media_type));
        let path = self.store.save_copy(
            self.family,
            &name,
            &self.store.blobs.read(found.entry.digest)?,
        )?;
        self.content.push(text(say!(
            self.wording.0,
            "tool-saved",
            id = id,
            path = path.display().to_string()
        )));
        Ok(())
    }
}

/// `2-4,9`.
fn ranges(pages: &[u32]) -> String {
    let spell = |run: &[u32]| {
        if let [first, .., last] = run {
            format!("{first}-{last}")
        } else {
            run[0].to_string()
        }
    };
    pages
        .chunk_by(|a, b| a + 1 == *b)
        .map(spell)
        .collect::<Vec<_>>()
        .join(",")
}
