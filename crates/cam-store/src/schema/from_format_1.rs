//! Moves the data of format 1 into the tables of format 2.
//!
//! It reads and writes plain JSON and none of the core's types, so that later changes to those
//! cannot change what this step does.

use std::collections::{BTreeMap, BTreeSet};

use cam_core::hash::{Digest, FingerprintKey};
use rusqlite::{Connection, Result, params};
use serde_json::{Map, Value, json};

/// The IDs of a family, by number.
type Numbers = BTreeSet<u64>;

/// A conversation as format 1 has it.
struct Old {
    key: i64,
    family: i64,
    selection: Value,
    pulse: Value,
    needed: Value,
    /// It is null for a conversation that has made no request, or that was forgotten.
    ledger: Value,
}

pub fn move_data(connection: &Connection, key: [u8; 32]) -> Result<()> {
    connection.execute("INSERT INTO secrets VALUES (?)", [key])?;

    // Format 1 ordered unchecks and occurrences by time. Those times serve as revisions, and the
    // count goes on from the latest of them.
    let keys = numbers_of(connection, "SELECT key FROM conversations", [])?;
    let mut latest_time = 0;
    for &conversation in &keys {
        latest_time = latest_time.max(read(connection, conversation as i64)?.latest_time());
    }
    let mut forgotten = BTreeMap::new();
    for family in numbers_of(connection, "SELECT key FROM families", [])? {
        forgotten.insert(
            family as i64,
            record_forgotten_ids(connection, family as i64)?,
        );
    }
    for conversation in keys {
        let old = read(connection, conversation as i64)?;
        let revision = latest_time + 1;
        let sql = "UPDATE conversations SET selection = ? WHERE key = ?";
        connection.execute(sql, params![old.new_selection(revision), old.key])?;
        if !old.ledger.is_null() {
            move_state(connection, &old, revision)?;
            move_records(
                connection,
                &old,
                FingerprintKey(key),
                &forgotten[&old.family],
            )?;
            move_compactions(connection, &old)?;
        }
    }
    connection.execute_batch(
        "DROP TABLE ledgers;
         ALTER TABLE conversations DROP COLUMN pulse;
         ALTER TABLE conversations DROP COLUMN needed;
         ALTER TABLE families DROP COLUMN forgettings;",
    )
}

fn read(connection: &Connection, key: i64) -> Result<Old> {
    let sql = "SELECT family, selection, pulse, needed, coalesce(ledger, 'null')
        FROM conversations LEFT JOIN ledgers ON conversation = key WHERE key = ?";
    connection.query_row(sql, [key], |row| {
        Ok(Old {
            key,
            family: row.get(0)?,
            selection: row.get(1)?,
            pulse: row.get(2)?,
            needed: row.get(3)?,
            ledger: row.get(4)?,
        })
    })
}

/// Format 1 knew a forgotten ID only by its missing row.
fn record_forgotten_ids(connection: &Connection, family: i64) -> Result<Numbers> {
    let counter: u32 = connection.query_row(
        "SELECT counter FROM families WHERE key = ?",
        [family],
        |row| row.get(0),
    )?;
    let sql = "SELECT key & 0xffffffff FROM attachments WHERE key BETWEEN ?1 << 32 AND (?1 << 32) + 0xffffffff";
    let stored = numbers_of(connection, sql, [family])?;
    let forgotten = (1..=u64::from(counter))
        .filter(|number| !stored.contains(number))
        .collect();
    connection.execute(
        "UPDATE families SET forgotten = ? WHERE key = ?",
        params![ranges(&forgotten), family],
    )?;
    Ok(forgotten)
}

fn move_state(connection: &Connection, old: &Old, revision: u64) -> Result<()> {
    let ledger = &old.ledger;
    let epoch = old.current_epoch();
    let present = own_numbers(old.records().filter(|record| is_present(record)));
    let gone = own_numbers(old.records().filter(|record| record["presence"] == "gone"));
    let pruned = &(&gone - &present) - &id_numbers(&epoch["carried"]);
    let mut progress = json!({
        "turn": ledger["turn"],
        "summary": epoch["key"],
        "attachments": ranges(&own_numbers(old.records())),
        "pruned": ranges(&pruned),
        "revision": revision,
        "references": ledger["references"],
    });
    if !ledger["compacting"].is_null() {
        progress["pending_compaction"] =
            json!({"messages": ledger["compacting"], "attachments": []});
    }
    let row = params![
        old.key,
        without_nulls(progress),
        old.new_planned(revision),
        old.new_last_accepted()
    ];
    connection.execute("INSERT INTO states VALUES (?, ?, ?, ?)", row)?;
    for turn in items(&ledger["turns"]) {
        let row = params![old.key, turn["number"].as_i64(), turn["words"].as_str()];
        connection.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?)", row)?;
    }
    Ok(())
}

fn move_records(
    connection: &Connection,
    old: &Old,
    key: FingerprintKey,
    forgotten: &Numbers,
) -> Result<()> {
    let mut is_stored = connection.prepare_cached("SELECT 1 FROM contents WHERE digest = ?")?;
    let mut insert = connection.prepare_cached(
        "INSERT OR REPLACE INTO occurrences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)",
    )?;
    for (order, record) in old.records().enumerate() {
        let Some(digest) = record["digest"].as_str().and_then(Digest::from_hex) else {
            continue;
        };
        let fingerprint = key.of(digest).0;
        let id = record["id"].as_str();
        let is_forgotten = match id_number(&record["id"]) {
            Some(number) => forgotten.contains(&number),
            None => !is_stored.exists([digest.0])?,
        };
        if is_forgotten {
            let sql = "INSERT OR REPLACE INTO forgotten_files VALUES (?, ?, ?, 0)";
            connection.execute(sql, params![old.family, fingerprint, id])?;
        }
        let kind = match record["role"].as_str().unwrap_or_default() {
            "tool" => "tool_output",
            "view" => "fetched",
            same => same,
        };
        let presence = match record["presence"].as_str().unwrap_or_default() {
            "here" => "inline",
            "fixed" => "fixed",
            "marked" => "place_only",
            _ => "absent",
        };
        insert.execute(params![
            old.key,
            number(&record["place"]) as i64,
            fingerprint,
            (!is_forgotten).then_some(digest.0),
            id,
            kind,
            number(&record["turn"]) as i64,
            number(&record["seen"]) as i64,
            presence,
            // Format 1 kept the order but not the positions, which the next request brings.
            order as i64,
            number(&record["offset"]) as i64,
            new_decision(record),
        ])?;
    }
    Ok(())
}

fn new_decision(record: &Value) -> Option<Value> {
    if record["fate"].is_null() {
        return None;
    }
    let mut decision = json!({
        "fate": record["fate"],
        "since": record["since"],
        "is_kept": record["held"],
        "label": record["label"],
    });
    if let copy @ Value::Object(_) = &record["copy"] {
        decision["copy"] = json!({"digest": copy["digest"], "file": copy["facts"]});
    }
    if let old @ Value::Object(_) = &record["placeholder"] {
        decision["placeholder"] =
            json!({"fate": old["fate"], "fetch_method": old["recall"], "text": old["text"]});
    }
    Some(decision)
}

fn move_compactions(connection: &Connection, old: &Old) -> Result<()> {
    let current_ids = |role: &str| -> Vec<&Value> {
        let of_this_turn = old
            .records()
            .filter(|record| record["current"] == true && record["role"] == role);
        of_this_turn
            .filter(|record| record["presence"] == "gone")
            .map(|record| &record["id"])
            .collect()
    };
    let tool_images = current_ids("tool");
    let interrupted = json!({
        "turn": number(&old.ledger["turn"]),
        "uploads": current_ids("upload"),
        "tool_images": tool_images[tool_images.len().saturating_sub(3)..],
    });
    for epoch in items(&old.ledger["epochs"]) {
        let mut compaction = json!({
            "summary": epoch["key"],
            "turn_offset": epoch["base"],
            "attachments": ranges(&id_numbers(&epoch["carried"])),
            "interrupted": interrupted,
        });
        if let index @ Value::Object(_) = &epoch["index"] {
            compaction["index"] = json!({
                "fetch_method": index["recall"],
                "heading": index["heading"],
                "lines": index["lines"],
                "unchecked_words": "unchecked by the user",
            });
        }
        let row = params![old.key, number(&epoch["key"]) as i64, compaction];
        connection.execute("INSERT OR REPLACE INTO compactions VALUES (?, ?, ?)", row)?;
    }
    Ok(())
}

impl Old {
    fn records(&self) -> impl Iterator<Item = &Value> {
        items(&self.ledger["records"])
    }

    fn unchecks(&self) -> impl Iterator<Item = (&String, u64)> {
        let unchecked = self.selection["unchecked"]
            .as_object()
            .into_iter()
            .flatten();
        unchecked.map(|(id, time)| (id, number(time)))
    }

    fn current_epoch(&self) -> &Value {
        match self.ledger["epoch"].as_u64() {
            Some(index) => &self.ledger["epochs"][index as usize],
            None => &Value::Null,
        }
    }

    fn latest_time(&self) -> u64 {
        let seen = self.records().map(|record| number(&record["seen"]));
        seen.chain(self.unchecks().map(|(_, time)| time))
            .max()
            .unwrap_or(0)
    }

    fn new_selection(&self, revision: u64) -> Value {
        let mut unchecked = Map::new();
        for (id, time) in self.unchecks() {
            let is_lifted = self.records().any(|record| {
                let stands = record["role"] != "view" && record["presence"] != "abandoned";
                stands && record["id"] == id.as_str() && number(&record["seen"]) > time
            });
            unchecked.insert(
                id.clone(),
                json!({"made": time, "lifted": is_lifted.then_some(time + 1)}),
            );
        }
        json!({
            "auto": self.selection["auto"],
            "auto_children": self.selection["auto_children"],
            "pinned": self.selection["pinned"],
            "unchecked": unchecked,
            "last_forgetting": 0,
            "revision": revision,
        })
    }

    fn new_planned(&self, revision: u64) -> Value {
        let learned = &self.ledger["learned"];
        let voided_thinking = match learned["thinking"].as_str() {
            Some("provider_drops") => "provider_drops",
            Some("we_drop") => "removed",
            _ => "sent",
        };
        let mut planned = json!({"workarounds": {
            "voided_thinking": voided_thinking,
            "no_breakpoints": learned["no_cache_marks"] == true,
            "no_system_messages": learned["no_system_entries"] == true,
        }});
        if let setting @ Value::Object(_) = &self.ledger["setting"] {
            let is_for_this_selection = setting["revision"] == self.selection["revision"];
            planned["settings"] = json!({
                "format": setting["format"],
                "model": setting["model"],
                "limits": setting["limits"],
                "fetch_method": setting["recall"],
                "is_fetch_scripted": setting["scripted"],
                "revision": if is_for_this_selection { revision } else { 0 },
            });
        }
        if let briefing @ Value::Object(_) = &self.ledger["briefing"] {
            planned["briefing"] = json!({
                "fetch_method": briefing["recall"],
                "text": briefing["text"],
                "reminder": briefing["reminder"],
                "as_system_message": true,
                "in_system_prompt": briefing["on_top"],
            });
        }
        planned
    }

    fn new_last_accepted(&self) -> Value {
        let pulse = &self.pulse;
        let warm_until = number(&pulse["warm_until"]);
        without_nulls(json!({
            "requests": pulse["requests"],
            "model": pulse["model"],
            "messages": pulse["messages"],
            "summary": pulse["summary"],
            "text_tokens": pulse["tokens"],
            "text_bytes": pulse["text_bytes"],
            "cached_until": warm_until / 1000,
            "cache_seconds": warm_until.saturating_sub(number(&pulse["at"])) / 1_000_000,
            "cache_entries": pulse["entries"],
            "direct_tokens": pulse["direct_tokens"],
            "saved_tokens": pulse["saved_tokens"],
            "binds_thinking": pulse["binds_thinking"],
            "thinking_dropped": pulse["thinking_dropped"],
            "was_ever_edited": items(&pulse["stamps"]).next().is_some(),
            "edit_keys": pulse["stamps"],
            "needed": self.needed,
        }))
    }
}

fn is_present(record: &Value) -> bool {
    record["presence"] != "gone" && record["presence"] != "abandoned"
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn id_number(id: &Value) -> Option<u64> {
    id.as_str()?.split_once('-')?.1.parse().ok()
}

fn id_numbers(ids: &Value) -> Numbers {
    items(ids).filter_map(id_number).collect()
}

/// Returns the attachments that these records are occurrences of.
fn own_numbers<'a>(records: impl Iterator<Item = &'a Value>) -> Numbers {
    let own = records.filter(|record| record["role"] != "view");
    own.filter_map(|record| id_number(&record["id"])).collect()
}

fn numbers_of(
    connection: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> Result<Numbers> {
    let mut query = connection.prepare_cached(sql)?;
    query
        .query_map(params, |row| Ok(row.get::<_, i64>(0)? as u64))?
        .collect()
}

/// Writes numbers as `[[first, last], ...]`.
fn ranges(numbers: &Numbers) -> Value {
    let numbers: Vec<u64> = numbers.iter().copied().collect();
    let runs = numbers.chunk_by(|number, next| number + 1 == *next);
    runs.map(|run| json!([run[0], run[run.len() - 1]]))
        .collect()
}

/// A member that is left out gets its default when it is read.
fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}
