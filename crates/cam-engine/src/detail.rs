//! Describes a conversation and its attachments for the API.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map};

use cam_api::{Attachment, AttachmentId, Child, Detail, Estimate, Fitted, Reason, Stats, Status};
use cam_core::{
    catalog::{Catalog, Entry, Facts, Selection},
    ledger::{Fate, Ledger, Presence, Record, Use},
    plan::{Context, plan},
    price::Price,
    wording::Wording,
};
use cam_store::{Conversation, Db, Store};

use super::{contents::Supposed, now_us};

pub fn of(
    store: &Store,
    conversation: Conversation,
    wording: &Wording,
) -> cam_store::Result<Detail> {
    let (ledger, catalog, requests, children, notices, stats) = store.read(|db| {
        let (key, children) = (conversation.key, db.children(&conversation)?);
        let stats = stats(db, &conversation, &children)?;
        let child = |child: Conversation| {
            Ok(Child {
                last_request: db.requests(child.key, Some(1))?.pop(),
                conversation: child.shown,
            })
        };
        let children = children
            .into_iter()
            .map(child)
            .collect::<cam_store::Result<_>>()?;
        Ok((
            db.ledger(key)?,
            db.catalog(conversation.family)?,
            db.requests(key, None)?,
            children,
            db.notices(key)?,
            stats,
        ))
    })?;
    let unchecked = ledger.unchecked(&conversation.selection);
    let mut records = BTreeMap::<_, Vec<_>>::new();
    for record in &ledger.records {
        records.entry(record.id).or_default().push(record);
    }
    let describe = |(id, records): (Option<AttachmentId>, Vec<&Record>)| {
        let entry = catalog.entries.get(&id?)?;
        let shown = plain(
            entry,
            catalog.facts.get(&entry.digest)?,
            &conversation.shown.id,
            &conversation.selection,
        );
        with_fate(
            Attachment {
                checked: !unchecked.contains(&entry.id),
                ..shown
            },
            &records,
            &ledger,
        )
    };
    let attachments: Vec<_> = records.into_iter().filter_map(describe).collect();
    Ok(Detail {
        estimate: estimate(&conversation, ledger.clone(), &catalog, wording),
        needed: conversation
            .needed
            .iter()
            .copied()
            .filter(|id| catalog.entries.contains_key(id))
            .collect(),
        conversation: conversation.shown,
        attachments,
        references: ledger.references,
        turns: ledger.turns,
        requests,
        children,
        notices,
        stats,
    })
}

pub fn stats(
    db: &Db<'_>,
    conversation: &Conversation,
    children: &[Conversation],
) -> cam_store::Result<Stats> {
    let mut total = Stats::default();
    children
        .iter()
        .chain([conversation])
        .try_for_each(|member| db.stats(Some(member.key)).map(|stats| total += stats))?;
    Ok(total)
}

pub fn search(
    db: &Db<'_>,
    query: &str,
    within: Option<&Conversation>,
    limit: usize,
) -> cam_store::Result<Vec<Attachment>> {
    let mut conversations = HashMap::new();
    let describe = |found: cam_store::Found| {
        let first = match conversations.entry(found.conversation) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(new) => new.insert(db.conversation(found.conversation)?),
        };
        Ok(plain(
            &found.entry,
            &found.facts,
            &first.shown.id,
            &within.unwrap_or(first).selection,
        ))
    };
    db.search(query, within.map(|conversation| conversation.family), limit)?
        .into_iter()
        .map(describe)
        .collect()
}

/// Without what only a ledger knows.
fn plain(entry: &Entry, facts: &Facts, conversation: &str, selection: &Selection) -> Attachment {
    Attachment {
        id: entry.id,
        conversation: conversation.to_owned(),
        turn: entry.turn,
        source: entry.source,
        name: entry.name.clone(),
        page: entry.page,
        media_type: facts.media_type.clone(),
        bytes: facts.bytes,
        width: facts.width,
        height: facts.height,
        pages: facts.pages,
        note: entry.note.clone(),
        pinned: selection.pinned.contains(&entry.id),
        checked: !selection.unchecked.contains_key(&entry.id),
        status: None,
        reason: None,
        same_as: None,
        occurrences: 1,
        fetched: false,
        before_compaction: false,
        fitted: None,
        defect: facts.defect.clone(),
    }
}

/// The most visible of its occurrences speaks for it. `None` for one that this conversation has only fetched.
fn with_fate(attachment: Attachment, records: &[&Record], ledger: &Ledger) -> Option<Attachment> {
    let status = |record: &Record| match (record.presence, record.fate) {
        (Presence::Abandoned, _) => Status::Abandoned,
        (Presence::Gone, _) => Status::Gone,
        (Presence::Fixed, _) => Status::NotRemovable,
        (_, Some(Fate::Waiting)) => Status::Waiting,
        (_, Some(Fate::LeftOut(_))) => Status::LeftOut,
        (_, Some(Fate::SameAs(_))) => Status::Duplicate,
        (_, Some(Fate::Sent) | None) => Status::Sent,
    };
    const MOST_VISIBLE_FIRST: [Status; 7] = [
        Status::Sent,
        Status::Waiting,
        Status::NotRemovable,
        Status::Duplicate,
        Status::LeftOut,
        Status::Gone,
        Status::Abandoned,
    ];
    let own = || records.iter().filter(|record| record.role != Use::View);
    let record = own().rev().min_by_key(|record| {
        MOST_VISIBLE_FIRST
            .iter()
            .position(|&other| other == status(record))
    })?;
    let fate = record.fate.filter(|_| record.is_live());
    let fitted = record.copy.as_ref().map(|copy| {
        let Facts {
            media_type,
            bytes,
            width,
            height,
            ..
        } = copy.facts.clone();
        Fitted {
            media_type,
            bytes,
            width,
            height,
        }
    });
    Some(Attachment {
        turn: own()
            .filter(|record| record.role != Use::Restored)
            .map(|record| record.turn)
            .min()
            .unwrap_or(attachment.turn),
        status: Some(status(record)),
        reason: if let Some(Fate::LeftOut(reason)) = fate {
            Some(reason)
        } else {
            None
        },
        same_as: if let Some(Fate::SameAs(other)) = fate {
            Some(other)
        } else {
            None
        },
        occurrences: own()
            .filter(|record| record.role != Use::Restored && record.is_live())
            .count() as u32,
        fetched: records
            .iter()
            .any(|record| record.role == Use::View && record.is_live() && record.current),
        before_compaction: ledger
            .current_epoch()
            .is_some_and(|epoch| epoch.carried.contains(&attachment.id)),
        fitted,
        ..attachment
    })
}

/// Plans the first request of the next turn.
fn estimate(
    conversation: &Conversation,
    mut ledger: Ledger,
    catalog: &Catalog,
    wording: &Wording,
) -> Estimate {
    let Some(mut setting) = ledger.setting.clone() else {
        return Estimate::default();
    };
    let (pulse, rules, now) = (&conversation.pulse, conversation.rules(), now_us());
    let length = |record: &Record| catalog.facts.get(&record.digest).map_or(0, Facts::length);

    ledger.turn += 1;
    ledger.anchors.prompt.offset = pulse.tokens;
    for record in &mut ledger.records {
        record.current = false;
        record.answered = true;
    }
    setting.revision = rules.revision;
    let price = Price::of(
        setting.format,
        &setting.model,
        Some(pulse.warm_until.saturating_sub(pulse.at) / 1_000_000),
    );
    let context = Context {
        setting,
        selection: &rules,
        catalog,
        wording,
        notes: false,
        text_bytes: pulse.text_bytes,
        cache: pulse.cache_at(now, price),
        binds_thinking: pulse.binds_thinking,
        needed: &[],
        suspects: &BTreeMap::new(),
        now,
    };
    plan(&mut ledger, &context, &mut Supposed);

    let outgoing = |record: &Record| {
        if record.is_sent() {
            let file = record
                .outgoing(catalog)
                .map_or(0, |(_, facts)| facts.length());
            file + record.label.as_ref().map_or(0, String::len) as u64
        } else {
            record
                .placeholder
                .as_ref()
                .map_or(0, |placeholder| placeholder.text.len() as u64)
        }
    };
    let briefing = ledger
        .briefing
        .as_ref()
        .map_or(0, |briefing| briefing.text.len());
    let index = ledger.index_text().len();
    let shown = |record: &&Record| record.fate != Some(Fate::LeftOut(Reason::Budget));
    let fitting: BTreeSet<_> = ledger
        .live()
        .filter(shown)
        .filter_map(Record::own_id)
        .collect();
    let pins = ledger
        .standing()
        .filter(|record| record.is_pinned(&rules))
        .filter_map(Record::own_id);
    let over: BTreeSet<_> = pins.filter(|id| !fitting.contains(id)).collect();
    let everything = ledger
        .live()
        .filter(|record| record.presence != Presence::Marked || record.is_sent());
    Estimate {
        bytes: pulse.text_bytes
            + (briefing + index) as u64
            + ledger.live().map(outgoing).sum::<u64>(),
        full_bytes: pulse.text_bytes + everything.map(length).sum::<u64>(),
        budget_bytes: context.setting.limits.request_bytes,
        pins_over_budget: over.into_iter().collect(),
    }
}
