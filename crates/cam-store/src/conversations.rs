//! Conversations, their selections and their ledgers.

use cam_api::{AttachmentId, Relation};
use cam_core::{catalog::Selection, ledger::Ledger, pulse::Pulse};
use rusqlite::{Row, params};

use crate::{Db, Result, from_json, to_json, unsigned};

#[derive(Debug, Clone)]
pub struct Conversation {
    pub key: i64,
    pub family: i64,
    /// Whose selection it follows: its own key, unless it is a side chat or a subagent.
    pub owner: i64,
    pub listed: bool,
    /// Tells whether anything of the family was forgotten since this was read.
    pub forgettings: i64,
    pub shown: cam_api::Conversation,
    pub selection: Selection,
    pub pulse: Pulse,
    pub needed: Vec<AttachmentId>,
    pub run: Option<String>,
}

impl Conversation {
    pub fn is_child(&self) -> bool {
        self.owner != self.key
    }

    pub fn rules(&self) -> Selection {
        self.selection.in_force(self.is_child())
    }
}

const SELECT: &str = "SELECT c.key, c.family, o.key, c.listed, f.forgettings, o.selection, c.pulse, c.needed, c.run,
        c.id, c.agent, p.id, c.relation, c.title, c.turns, c.attachments, c.created, c.updated
    FROM conversations c JOIN conversations o ON o.key = coalesce(c.owner, c.key) JOIN families f ON f.key = c.family
    LEFT JOIN conversations p ON p.key = c.parent";

fn read(row: &Row<'_>) -> rusqlite::Result<Conversation> {
    let selection: Selection = from_json(row, 5)?;
    let shown = cam_api::Conversation {
        id: row.get(9)?,
        agent: row.get(10)?,
        parent: row.get(11)?,
        relation: from_json(row, 12)?,
        title: row.get(13)?,
        auto: selection.auto,
        auto_children: selection.auto_children,
        turns: row.get(14)?,
        attachments: row.get(15)?,
        created: unsigned(row, 16)?,
        updated: unsigned(row, 17)?,
    };
    let (key, family, owner, listed, forgettings) = (
        row.get(0)?,
        row.get(1)?,
        row.get(2)?,
        row.get(3)?,
        row.get(4)?,
    );
    let (pulse, needed, run) = (from_json(row, 6)?, from_json(row, 7)?, row.get(8)?);
    Ok(Conversation {
        key,
        family,
        owner,
        listed,
        forgettings,
        shown,
        selection,
        pulse,
        needed,
        run,
    })
}

impl Db<'_> {
    /// `rest` follows the query's joins, in which `c` is the conversation.
    pub(crate) fn select(
        &self,
        rest: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<Conversation>> {
        self.all(&format!("{SELECT} {rest}"), params, read)
    }

    pub fn conversation(&self, key: i64) -> Result<Conversation> {
        Ok(self
            .select("WHERE c.key = ?", [key])?
            .pop()
            .ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// Also one that is not listed.
    pub fn named(&self, id: &str) -> Result<Option<Conversation>> {
        Ok(self.select("WHERE c.id = ?", [id])?.pop())
    }

    /// Latest first.
    pub fn conversations(&self) -> Result<Vec<Conversation>> {
        self.select("WHERE c.listed ORDER BY c.updated DESC, c.key DESC", [])
    }

    /// Its side chats and subagents, and theirs, oldest first.
    pub fn children(&self, conversation: &Conversation) -> Result<Vec<Conversation>> {
        let mut keys = vec![conversation.shown.id.clone()];
        let mut children = self.select(
            "WHERE c.family = ? AND c.owner = ? ORDER BY c.key",
            [conversation.family, conversation.owner],
        )?;
        children.retain(|child| {
            let descends = child
                .shown
                .parent
                .as_ref()
                .is_some_and(|parent| keys.contains(parent));
            keys.extend(descends.then(|| child.shown.id.clone()));
            descends && child.listed
        });
        Ok(children)
    }

    /// A child starts with a copy of its parent's state, so that the same history gives the same bytes.
    pub(crate) fn create(
        &self,
        id: &str,
        agent: &str,
        parent: Option<(&Conversation, Relation)>,
        auto: bool,
        now: u64,
    ) -> Result<Conversation> {
        if parent.is_none() {
            self.run("INSERT INTO families DEFAULT VALUES", [])?;
        }
        let (from, relation) = parent.map_or((None, Relation::Root), |(parent, relation)| {
            (Some(parent), relation)
        });
        let family = from.map_or(self.0.last_insert_rowid(), |parent| parent.family);
        let owner = from
            .filter(|_| relation != Relation::Fork)
            .map(|parent| parent.owner);
        let selection = from.map_or(Selection::new(auto), |parent| parent.selection.clone());
        let pulse = from.map(|parent| parent.pulse.clone()).unwrap_or_default();
        let parent = from.map(|parent| parent.key);
        self.run(
            "INSERT INTO conversations (id, family, parent, owner, agent, relation, listed, selection, pulse, created, updated)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9, ?9)",
            params![id, family, parent, owner, agent, to_json(&relation), to_json(&selection), to_json(&pulse), now as i64],
        )?;
        let key = self.0.last_insert_rowid();
        self.run(
            "INSERT INTO ledgers SELECT ?, ledger FROM ledgers WHERE conversation = ?",
            params![key, parent],
        )?;
        self.conversation(key)
    }

    pub fn ledger(&self, conversation: i64) -> Result<Ledger> {
        Ok(self
            .one(
                "SELECT ledger FROM ledgers WHERE conversation = ?",
                [conversation],
                |row| from_json(row, 0),
            )?
            .unwrap_or_default())
    }

    pub fn save_ledger(
        &self,
        conversation: i64,
        ledger: &Ledger,
        attachments: usize,
    ) -> Result<()> {
        let sql = "INSERT INTO ledgers VALUES (?, ?) ON CONFLICT DO UPDATE SET ledger = excluded.ledger WHERE ledger != excluded.ledger";
        self.run(sql, params![conversation, to_json(ledger)])?;
        self.run(
            "UPDATE conversations SET turns = ?1, attachments = ?2 WHERE key = ?3 AND (turns, attachments) != (?1, ?2)",
            params![ledger.turn, attachments as u32, conversation],
        )
        .map(drop)
    }

    pub fn save_selection(&self, owner: i64, mut selection: Selection) -> Result<()> {
        selection.revision += 1;
        self.run(
            "UPDATE conversations SET selection = ? WHERE key = ?",
            params![to_json(&selection), owner],
        )
        .map(drop)
    }

    pub fn save_title(&self, conversation: i64, title: &str) -> Result<()> {
        self.run(
            "UPDATE conversations SET title = ? WHERE key = ?",
            params![title, conversation],
        )
        .map(drop)
    }

    /// After the provider has accepted a request of a turn.
    pub fn save_pulse(
        &self,
        conversation: i64,
        pulse: &Pulse,
        needed: &[AttachmentId],
        now: u64,
    ) -> Result<()> {
        let sql = "UPDATE conversations SET pulse = ?, needed = ?, updated = ? WHERE key = ?";
        self.run(
            sql,
            params![to_json(pulse), to_json(&needed), now as i64, conversation],
        )
        .map(drop)
    }
}
