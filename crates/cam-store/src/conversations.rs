//! The tables `families`, `conversations` and `join_keys`.

use cam_api::{Action, AttachmentId, Relation};
use cam_core::{
    dialects::Caller,
    history::KeyScheme,
    keys::{ConversationKey, FamilyKey, JoinKey},
    phrase,
    state::{Conversation, IdSet, Parent, Selection},
    storage::{ConversationRows, HistoryLookup, NewConversation, Result, StoreError},
    units::Timestamp,
};
use rusqlite::{Params, Row, params};

use crate::{
    forget::Deleted,
    rows::{Rows, from_json, to_json, unsigned},
};

/// In this query `c` is the conversation, `o` its owner, `p` its parent and `f` its family.
const SELECT: &str =
    "SELECT c.key, c.family, c.id, c.agent, p.key, p.id, c.relation, o.key, c.listed, c.title,
        c.run, c.key_scheme, o.selection, f.forgotten, c.turns, c.attachments, c.created, c.updated, c.is_title_erased,
        (SELECT is_all_paused FROM switches), c.project,
        (SELECT group_concat(a.key & 0xffffffff) FROM library l
            CROSS JOIN attachments a INDEXED BY attachments_by_digest ON a.digest = l.digest
            WHERE l.project = c.project AND l.pinned = 1 AND a.key BETWEEN c.family << 32 AND (c.family << 32) + 0xffffffff),
        (SELECT group_concat(attachment & 0xffffffff) FROM attached WHERE conversation = c.key),
        c.was_forgotten OR o.was_forgotten
    FROM conversations c
    JOIN conversations o ON o.key = coalesce(c.owner, c.key)
    JOIN families f ON f.key = c.family
    LEFT JOIN conversations p ON p.key = c.parent";

/// Those of the caller's run come first, and then the most recent.
const LIKELIEST_FIRST: &str = "ORDER BY c.run IS ?3 DESC, c.updated DESC";

fn read(row: &Row<'_>) -> rusqlite::Result<Conversation> {
    let parent = match row.get(4)? {
        Some(key) => Some(Parent {
            key: ConversationKey(key),
            id: row.get(5)?,
        }),
        None => None,
    };
    let selection: Selection = from_json(row, 12)?;
    let mut forgotten: IdSet = from_json(row, 13)?;
    forgotten.add_all(&selection.forgotten);
    Ok(Conversation {
        key: ConversationKey(row.get(0)?),
        family: FamilyKey(row.get(1)?),
        id: row.get(2)?,
        agent: row.get(3)?,
        parent,
        relation: from_json(row, 6)?,
        owner: ConversationKey(row.get(7)?),
        is_listed: row.get(8)?,
        title: row.get(9)?,
        run: row.get(10)?,
        key_scheme: match row.get::<_, u32>(11)? {
            1 => KeyScheme::Format1,
            _ => KeyScheme::Current,
        },
        is_paused: selection.paused || row.get(19)?,
        project: row.get(20)?,
        project_pins: read_numbers(row, 21)?,
        attached: read_numbers(row, 22)?,
        selection,
        forgotten,
        is_title_erased: row.get(18)?,
        was_forgotten: row.get(23)?,
        turns: row.get(14)?,
        attachments: row.get(15)?,
        created: Timestamp(unsigned(row, 16)?),
        updated: Timestamp(unsigned(row, 17)?),
    })
}

/// Reads a column that has the numbers of IDs with commas between them, or null.
fn read_numbers(row: &Row<'_>, column: usize) -> rusqlite::Result<IdSet> {
    let list = row.get_ref(column)?.as_str_or_null()?.unwrap_or_default();
    let mut ids = IdSet::default();
    for number in list.split(',').flat_map(str::parse) {
        ids.insert_number(number);
    }
    Ok(ids)
}

impl Rows<'_> {
    /// Returns the conversations that `rest` of the query picks.
    pub(crate) fn select_conversations(
        &self,
        rest: &str,
        params: impl Params,
    ) -> Result<Vec<Conversation>> {
        self.all(&format!("{SELECT} {rest}"), params, read)
    }

    /// Returns the listed conversations, latest first.
    pub fn conversations(&self) -> Result<Vec<Conversation>> {
        self.select_conversations("WHERE c.listed ORDER BY c.updated DESC, c.key DESC", [])
    }

    /// Returns a family's conversations, listed or not, oldest first.
    pub fn members(&self, family: FamilyKey) -> Result<Vec<Conversation>> {
        self.select_conversations("WHERE c.family = ? ORDER BY c.key", [family.0])
    }

    /// Returns a conversation's side chats and subagents, and theirs, oldest first.
    pub fn children(&self, conversation: &Conversation) -> Result<Vec<Conversation>> {
        let mut ancestors = vec![conversation.key];
        let mut children = Vec::new();
        let rest = "WHERE c.family = ? AND c.owner = ? ORDER BY c.key";
        for member in
            self.select_conversations(rest, [conversation.family.0, conversation.owner.0])?
        {
            if member
                .parent
                .as_ref()
                .is_some_and(|parent| ancestors.contains(&parent.key))
            {
                ancestors.push(member.key);
                children.push(member);
            }
        }
        children.retain(|child| child.is_listed);
        Ok(children)
    }

    /// Returns the conversations in which there was a request since a time, latest first. That of a
    /// child counts for its owner.
    pub fn conversations_since(&self, time: Timestamp, limit: u32) -> Result<Vec<Conversation>> {
        let rest = "WHERE c.listed AND c.key IN
            (SELECT coalesce(owner, key) FROM conversations WHERE updated >= ? AND listed
                AND EXISTS (SELECT 1 FROM log WHERE conversation = conversations.key))
            ORDER BY c.updated DESC LIMIT ?";
        self.select_conversations(rest, [time.0 as i64, limit.into()])
    }

    /// Pins, unpins, drops, checks or unchecks attachments, starting from how the choices stand now.
    /// Dropping an attached picture can delete it. The caller deletes the files.
    pub fn choose(
        &self,
        key: ConversationKey,
        action: Action,
        ids: &[AttachmentId],
    ) -> Result<Deleted> {
        let mut conversation = self.conversation(key)?;
        let attached = conversation.attached.clone();
        for &id in ids {
            conversation.choose(action, id);
        }
        self.save_selection(conversation.owner, &conversation.selection)?;
        self.take_back_attached(&conversation, &attached.without(&conversation.attached))
    }

    /// Returns whether the user has paused all conversations.
    pub fn is_all_paused(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM switches WHERE is_all_paused", [])
    }

    /// Pauses all conversations, or ends that and every other pause.
    pub fn pause_all(&self, on: bool) -> Result<()> {
        self.execute("UPDATE switches SET is_all_paused = ?", [on])?;
        if on {
            return Ok(());
        }
        let rest = "WHERE c.owner IS NULL AND c.selection ->> 'paused'";
        for paused in self.select_conversations(rest, [])? {
            self.change_selection(paused.key, &mut |selection| selection.set_paused(false))?;
        }
        Ok(())
    }
}

impl ConversationRows for Rows<'_> {
    fn conversation(&self, key: ConversationKey) -> Result<Conversation> {
        let found = self.select_conversations("WHERE c.key = ?", [key.0])?.pop();
        found.ok_or_else(|| StoreError::Failed(phrase!("store-lacks-conversation")))
    }

    fn conversation_named(&self, id: &str) -> Result<Option<Conversation>> {
        Ok(self.select_conversations("WHERE c.id = ?", [id])?.pop())
    }

    fn conversations_by_history(
        &self,
        lookup: HistoryLookup,
        caller: &Caller,
    ) -> Result<Vec<Conversation>> {
        let (column, key) = column_and_value(lookup);
        let rest = format!("WHERE c.{column} = ?1 AND c.agent = ?2 {LIKELIEST_FIRST} LIMIT 2");
        self.select_conversations(&rest, params![key, caller.agent, caller.run])
    }

    fn conversation_by_join_key(
        &self,
        key: JoinKey,
        caller: &Caller,
    ) -> Result<Option<Conversation>> {
        let rest = format!(
            "JOIN join_keys j ON j.conversation = c.key WHERE j.join_key = ?1 AND c.agent = ?2 {LIKELIEST_FIRST} LIMIT 1"
        );
        Ok(self
            .select_conversations(&rest, params![key.0 as i64, caller.agent, caller.run])?
            .pop())
    }

    fn create_conversation(&self, new: NewConversation<'_>) -> Result<Conversation> {
        let parent = new.parent.map(|(parent, _)| parent);
        let relation = new.parent.map_or(Relation::Root, |(_, relation)| relation);
        let family = match parent {
            Some(parent) => parent.family.0,
            None => {
                self.execute("INSERT INTO families DEFAULT VALUES", [])?;
                self.connection.last_insert_rowid()
            }
        };
        // A fork starts with a copy of its parent's choices. A child goes on following them.
        let owner = match relation {
            Relation::Root | Relation::Fork => None,
            Relation::SideChat | Relation::Subagent => parent.map(|parent| parent.owner.0),
        };
        let selection = parent.map_or(Selection::new(new.auto), |parent| parent.selection.clone());
        let key_scheme = match parent.map(|parent| parent.key_scheme) {
            Some(KeyScheme::Format1) => 1,
            Some(KeyScheme::Current) | None => 2,
        };
        let id = match new.id {
            Some(id) => id.to_owned(),
            None => format!(
                "{}-{:08x}",
                new.agent,
                getrandom::u32().expect("the system's random numbers")
            ),
        };
        self.execute(
            "INSERT INTO conversations (id, family, parent, owner, agent, relation, listed, selection, key_scheme, created, updated, project)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9, ?9, (SELECT project FROM conversations WHERE key = ?4))",
            params![
                id,
                family,
                parent.map(|parent| parent.key.0),
                owner,
                new.agent,
                to_json(&relation),
                to_json(&selection),
                key_scheme,
                new.now.0 as i64,
            ],
        )?;
        let conversation =
            self.conversation(ConversationKey(self.connection.last_insert_rowid()))?;
        if let Some((parent, Relation::Fork)) = new.parent {
            let sql = "INSERT INTO unchecked_files
                SELECT ?, fingerprint, attachment FROM unchecked_files WHERE conversation = ?";
            self.execute(sql, [conversation.key.0, parent.owner.0])?;
        }
        Ok(conversation)
    }

    fn mark_in_use(&self, key: ConversationKey, run: Option<&str>, now: Timestamp) -> Result<()> {
        let sql = "UPDATE conversations SET listed = 1, run = ?, updated = ? WHERE key = ?";
        self.execute(sql, params![run, now.0 as i64, key.0])?;
        Ok(())
    }

    fn save_history_key(&self, key: ConversationKey, lookup: HistoryLookup) -> Result<()> {
        let (column, value) = column_and_value(lookup);
        self.execute(
            &format!("UPDATE conversations SET {column} = ? WHERE key = ?"),
            [value, key.0],
        )?;
        Ok(())
    }

    fn add_join_keys(&self, key: ConversationKey, join_keys: &[JoinKey]) -> Result<()> {
        for join_key in join_keys {
            self.execute(
                "INSERT OR IGNORE INTO join_keys VALUES (?, ?)",
                [join_key.0 as i64, key.0],
            )?;
        }
        Ok(())
    }

    fn save_title(&self, key: ConversationKey, title: &str) -> Result<()> {
        self.execute(
            "UPDATE conversations SET title = ?, is_title_erased = 0 WHERE key = ?",
            params![title, key.0],
        )?;
        Ok(())
    }

    fn save_selection(&self, owner: ConversationKey, selection: &Selection) -> Result<()> {
        let sql = "UPDATE conversations SET selection = ? WHERE key = ?";
        self.execute(sql, params![to_json(selection), owner.0])?;
        self.update_unchecked_files(&self.conversation(owner)?)
    }
}

fn column_and_value(lookup: HistoryLookup) -> (&'static str, i64) {
    match lookup {
        HistoryLookup::Beginning(key) | HistoryLookup::Upload(key) => {
            ("beginning_key", key.0 as i64)
        }
        HistoryLookup::Latest(key) => ("latest_key", key.0 as i64),
    }
}
