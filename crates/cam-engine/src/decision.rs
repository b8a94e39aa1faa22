//! Gathers what the plan needs to know of a request, runs it, and adds the care for the cache and for signed thinking.

use std::collections::HashSet;

use cam_api::AttachmentId;
use cam_core::{
    changes::Changes,
    hash::Digest,
    ledger::{Ledger, Recall, Setting, Thinking},
    limits::Limit,
    notes,
    outline::Outline,
    plan::{Context, plan},
    price::{Price, binds_thinking, has_breakpoints},
    render::render,
    view::{Format, Part, Role, View},
    wording::VIEW_TOOL,
};
use cam_store::Store;

use super::{
    Engine, contents::Stored, lessons::Lessons, now_ms, now_us, rewrite::Reading, state::State,
};

/// Its support for cache breakpoints is not documented, and it is not worth a refusal that we might not understand.
const CHATGPT: &str = "chatgpt.com";

pub struct Decision {
    pub ledger: Ledger,
    pub changes: Changes,
    /// The contents that the request has as attachments, stored or forgotten.
    pub claimed: HashSet<Digest>,
    pub setting: Setting,
    /// False for a child whose requests go out unchanged.
    pub managed: bool,
    pub price: Price,
    pub warm: bool,
    pub binds_thinking: bool,
    /// The provider caches only where a request ends or is marked, and takes no marks of ours.
    pub unmarked: bool,
    pub thinking_removed: u64,
    pub now: u64,
}

impl Engine {
    pub(super) fn decide(
        &self,
        reading: &Reading<'_>,
        state: &State,
        contents: &mut Stored<'_>,
        lessons: &mut Lessons,
    ) -> anyhow::Result<Decision> {
        let Reading {
            call,
            caller,
            view,
            outline,
            text_bytes,
            config,
        } = *reading;
        let State {
            conversation,
            catalog,
            ..
        } = state;
        let (now, rules, pulse) = (now_us(), conversation.rules(), &conversation.pulse);
        let (mut ledger, inherited) = lessons.starting_point(state);
        ledger.observe(view, outline, catalog, now);
        if inherited {
            ledger.shed_inheritance();
        }
        let claimed: HashSet<_> = ledger.live().map(|record| record.digest).collect();
        // What could not be stored goes out as it came, like text.
        let blobs = outline
            .occurrences
            .iter()
            .filter_map(|occurrence| Some(occurrence.content?.blob));
        let text_bytes = text_bytes
            + blobs
                .filter(|blob| !claimed.contains(&blob.digest))
                .map(|blob| blob.length)
                .sum::<u64>();
        let (learned, setting) = (
            ledger.learned,
            self.setting(reading, contents.store, lessons, rules.revision)?,
        );
        let price = Price::of(view.format, view.model, view.cache_lifetime);
        let cache = pulse.cache(view, outline, price, call.cache_clock());
        let has_thinking = view
            .blocks()
            .any(|block| matches!(block.part, Part::Thinking { .. }));
        let needs_marks = view.format == Format::Messages || has_breakpoints(view.model);
        let mut decision = Decision {
            ledger,
            changes: Changes::default(),
            claimed,
            setting,
            managed: !conversation.is_child() || conversation.selection.auto_children,
            price,
            warm: cache.is_some(),
            binds_thinking: has_thinking
                && (learned.thinking != Thinking::Unchecked || binds_thinking(view.model)),
            unmarked: needs_marks && (call.upstream() == CHATGPT || learned.no_cache_marks),
            thinking_removed: 0,
            now,
        };
        if !decision.managed {
            return Ok(decision);
        }

        let Decision {
            ref mut ledger,
            ref mut changes,
            ref setting,
            ..
        } = decision;
        let context = Context {
            setting: setting.clone(),
            selection: &rules,
            catalog,
            wording: config.wording(),
            notes: config.notes.unwrap_or(caller.hides_notes) && !conversation.is_child(),
            text_bytes,
            cache,
            binds_thinking: decision.binds_thinking,
            needed: &if rules.auto && setting.recall == Recall::Ask {
                needed(view, outline)
            } else {
                Vec::new()
            },
            suspects: &lessons.suspects,
            now,
        };
        plan(ledger, &context, contents);
        contents.store.blobs.settle(
            ledger
                .live()
                .filter(|record| !record.is_sent())
                .map(|record| record.digest),
        )?;
        *changes = render(view, outline, ledger, catalog);
        if needs_marks && !decision.unmarked {
            changes.cache_marks = pulse.cache_marks(ledger, &rules);
        }
        match learned.thinking {
            Thinking::Unchecked => {}
            Thinking::ProviderDrops => changes.drop_voided_thinking = has_thinking,
            Thinking::WeDrop => {
                decision.thinking_removed =
                    pulse.remove_voided_thinking(view, changes, lessons.drops_all_thinking)
            }
        }
        Ok(decision)
    }

    fn setting(
        &self,
        reading: &Reading<'_>,
        store: &Store,
        lessons: &Lessons,
        revision: u64,
    ) -> cam_store::Result<Setting> {
        let Reading {
            call,
            caller,
            view,
            config,
            ..
        } = *reading;
        let mut limits = config.limits(view.format, call.upstream());
        let learned = store.read(|db| db.limits(now_ms()))?.into_iter();
        let learned = learned
            .filter(|learned| learned.upstream == call.upstream() && learned.model == view.model);
        for (limit, value) in learned
            .filter_map(|learned| Some((Limit::named(&learned.limit)?, learned.value)))
            .chain(lessons.limits.clone())
        {
            limits.lower(limit, value);
        }
        let listed = view
            .tools
            .iter()
            .any(|list| list.contains(&format!("{VIEW_TOOL}\"")));
        let scripted = !listed
            && (caller.scripted_tool || view.tools.iter().any(|list| list.contains(VIEW_TOOL)));
        let recall = if listed || scripted {
            Recall::Tool
        } else {
            Recall::Ask
        };
        Ok(Setting {
            format: view.format,
            model: view.model.to_owned(),
            limits,
            recall,
            scripted,
            revision,
        })
    }
}

/// What the model asked for in its last words before this turn.
fn needed(view: &View<'_>, outline: &Outline) -> Vec<AttachmentId> {
    let before = &view.messages[..outline.turns.prompts.last().copied().unwrap_or(0)];
    let reply = before
        .iter()
        .rfind(|message| message.role == Role::Assistant);
    reply
        .into_iter()
        .flat_map(|reply| reply.texts())
        .flat_map(|text| notes::needed(&text.text()))
        .collect()
}
