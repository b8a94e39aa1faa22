//! Fills the fetch tool's reply with originals, regions, PDF pages, an overview or paths, for as
//! long as the agent would pass it on whole.

mod pages;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use base64::Engine as _;
use cam_api::AttachmentId;
use cam_core::{
    exchange::Settings,
    keys::FamilyKey,
    profiles::{Limits, Profile},
    say,
    state::{FileInfo, Planned, StoredAttachment},
    storage::CopyKind,
    units::{ByteSize, Tokens},
    wording::{OVERVIEW_LABEL, Wording, dimensions, fetched_label, quoted_name},
};
use cam_media::{Fit, MAX_TILES, Rendition};
use cam_store::{BASE64, Store};
use serde_json::Value;

use super::text_block;
use crate::{
    files::{fit_within, info_of, keep_copy},
    media::{self, Source},
};

/// The most base64 in one reply. Agents drop a message of 16 MB.
const MAX_BYTES: ByteSize = ByteSize(14_500_000);
/// The same for a reply that goes through a script, since Codex passes on 8 MiB of those.
const MAX_SCRIPTED_BYTES: ByteSize = ByteSize(8_000_000);
/// Claude Code cuts a reply at 25,000 tokens.
const MAX_TOKENS: Tokens = Tokens(22_000);
/// What Claude Code counts an image as.
const IMAGE_TOKENS: Tokens = Tokens(1600);
/// What a line with a path takes.
const PATH_TOKENS: Tokens = Tokens(60);
const OVERVIEW_EDGE: u64 = 2000;
/// After this no further picture is begun, since Codex gives a tool one minute. An unoptimised build
/// takes many times as long.
const MAX_TIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 300 } else { 30 });

pub struct FetchReply<'a> {
    /// The blocks of the MCP result.
    pub content: Vec<Value>,
    /// What did not fit, in words for the model.
    pub left_over: Vec<String>,
    /// What is missing from the pages that were asked for, likewise.
    pub problems: Vec<String>,
    deadline: Instant,
    store: &'a Arc<Store>,
    family: FamilyKey,
    wording: &'a Wording,
    profile: Profile,
    limits: Limits,
    free_bytes: ByteSize,
    free_tokens: Tokens,
    /// How many pictures and pages it has.
    count: u64,
}

impl<'a> FetchReply<'a> {
    /// Begins a reply that suits the endpoint which the conversation last used.
    pub fn new(
        store: &'a Arc<Store>,
        family: FamilyKey,
        planned: &Planned,
        settings: Settings<'a>,
    ) -> Self {
        let profile = planned.profile(settings.endpoint_rules).unwrap_or_default();
        let last_used = planned.settings.as_ref();
        let is_scripted = last_used.is_some_and(|last| last.is_fetch_scripted);
        Self {
            content: Vec::new(),
            left_over: Vec::new(),
            problems: Vec::new(),
            deadline: Instant::now() + MAX_TIME,
            store,
            family,
            wording: settings.wording,
            limits: last_used.map_or(profile.limits(), |last| last.limits),
            profile,
            free_bytes: if is_scripted {
                MAX_SCRIPTED_BYTES
            } else {
                MAX_BYTES
            },
            free_tokens: MAX_TOKENS,
            count: 0,
        }
    }

    pub fn add_image(
        &mut self,
        attachment: &StoredAttachment,
        region: Option<[u32; 4]>,
    ) -> Result<()> {
        let file = &attachment.file;
        let is_sent_whole = region.is_none() && self.can_send_as_it_is(file);
        let size = if is_sent_whole {
            file.encoded_size()
        } else {
            self.max_copy_size()
        };
        if !self.reserve(size, IMAGE_TOKENS) {
            self.left_over.push(attachment.id.to_string());
            return Ok(());
        }
        let source = self.source(attachment)?;
        let label = |detail: String| {
            let mut words = vec![fetched_label(attachment.id)];
            words.extend(quoted_name(attachment));
            format!("{} {detail}]", words.join(" "))
        };
        if is_sent_whole {
            let bytes = self.store.blobs.read(attachment.digest)?;
            self.push_picture(label(dimensions(file)), &file.media_type, &bytes);
            return Ok(());
        }
        let (copy, detail) = match region {
            Some(region) => self.crop(source, file, region)?,
            None => {
                let copy = media::fit(source, self.fit(u64::MAX), 0)?;
                let detail = self.wording.describe_copy(file, &info_of(&copy));
                (copy, detail)
            }
        };
        self.push_copy(Some(attachment.id), label(detail), &copy);
        Ok(())
    }

    fn can_send_as_it_is(&self, file: &FileInfo) -> bool {
        // The first picture is never left over, so it has to be made to fit the reply.
        let fits_reply = self.count > 0 || file.encoded_size() <= self.free_bytes;
        let fits_endpoint =
            file.encoded_size() <= self.limits.image_bytes && file.edge() <= self.limits.image_edge;
        fits_reply && fits_endpoint && !file.flawed && self.profile.accepts_type_of(file)
    }

    /// Returns a region of an image, with words that say which it is.
    fn crop(
        &self,
        source: Source<'_>,
        file: &FileInfo,
        region: [u32; 4],
    ) -> Result<(Rendition, String)> {
        let region = cam_media::clip_region(region, (file.width, file.height))?;
        let copy = media::crop(source, region, self.fit(u64::MAX))?;
        let [left, top, width, height] = region;
        let mut detail = say!(
            self.wording.strings,
            "tool-region",
            region = format!("{left}, {top}, {width}, {height}"),
            original = dimensions(file)
        );
        if copy.width != width {
            let at_full_size = FileInfo {
                width,
                height,
                ..FileInfo::default()
            };
            detail = format!(
                "{detail}, {}",
                self.wording.describe_copy(&at_full_size, &info_of(&copy))
            );
        }
        Ok((copy, detail))
    }

    pub fn add_overview(&mut self, attachments: &[StoredAttachment]) -> Result<()> {
        let fit = self.fit(OVERVIEW_EDGE);
        let count = attachments.len().min(MAX_TILES);
        let bounds = cam_media::tile_size(count, fit)?;
        let mut tiles = Vec::new();
        for attachment in &attachments[..count] {
            let tile = media::tile(Source::Stored(self.store, attachment.digest), bounds);
            // Without any bytes, the tile says that it has no image.
            let bytes = tile.map(|tile| tile.bytes).unwrap_or_default();
            tiles.push((attachment.id.to_string(), bytes));
            if self.is_late() {
                break;
            }
        }
        let (shown, rest) = attachments.split_at(tiles.len());
        let sheet = cam_media::contact_sheet(tiles.into_iter(), fit)?;
        let detail = say!(self.wording.strings, "tool-overview", count = shown.len());
        self.push_copy(None, format!("{OVERVIEW_LABEL} {detail}]"), &sheet);
        if let (Some(first), Some(last)) = (rest.first(), rest.last()) {
            self.left_over.push(format!("{}~{}", first.id, last.id));
        }
        Ok(())
    }

    pub fn add_saved_copy(&mut self, attachment: &StoredAttachment) -> Result<()> {
        let id = attachment.id.to_string();
        if self.free_tokens < PATH_TOKENS {
            self.left_over.push(id);
            return Ok(());
        }
        self.free_tokens -= PATH_TOKENS;
        let name = format!("{id}.{}", cam_media::extension(&attachment.file.media_type));
        let bytes = self.store.blobs.read(attachment.digest)?;
        let path = self.store.save_copy(self.family, &name, &bytes)?;
        let line = say!(
            self.wording.strings,
            "tool-saved",
            id = id,
            path = path.display().to_string()
        );
        self.content.push(text_block(line));
        Ok(())
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    fn max_copy_size(&self) -> ByteSize {
        self.limits.image_bytes.min(MAX_SCRIPTED_BYTES)
    }

    fn fit(&self, max_edge: u64) -> Fit {
        fit_within(max_edge.min(self.limits.image_edge), self.max_copy_size())
    }

    /// Takes room for a picture or a page, and returns whether there was any. The first always has
    /// room. Once one has found none the rest are left over too, so that they keep their order.
    fn reserve(&mut self, bytes: ByteSize, tokens: Tokens) -> bool {
        let has_room = bytes <= self.free_bytes && tokens <= self.free_tokens && !self.is_late();
        let is_within_count = bytes == ByteSize::ZERO || self.count < self.limits.images;
        if self.count > 0 && !(self.left_over.is_empty() && has_room && is_within_count) {
            return false;
        }
        self.free_bytes = self.free_bytes.saturating_sub(bytes);
        self.free_tokens = self.free_tokens.saturating_sub(tokens);
        self.count += 1;
        true
    }

    fn source(&self, attachment: &StoredAttachment) -> Result<Source<'a>> {
        if let Some(defect) = &attachment.file.defect {
            bail!("the file is {defect}");
        }
        Ok(Source::Stored(self.store, attachment.digest))
    }

    fn push_picture(&mut self, label: String, media_type: &str, bytes: &[u8]) {
        let members = [
            ("type", "image".to_owned()),
            ("mimeType", media_type.to_owned()),
            ("data", BASE64.encode(bytes)),
        ];
        self.content.push(text_block(label));
        self.content.push(Value::from_iter(members));
    }

    fn push_copy(&mut self, of: Option<AttachmentId>, label: String, copy: &Rendition) {
        // If it cannot be kept, its label still says what it is when it comes back in a request.
        _ = keep_copy(self.store, self.family, of, CopyKind::Fetched, copy);
        self.push_picture(label, copy.media_type, &copy.bytes);
    }
}
