-- Format 2 keeps each occurrence in a row of its own, in place of one JSON document for each
-- conversation. from_format_1.rs moves the data, and then drops what held it.

-- One row. Forgotten files are known only by fingerprints, which are made with this random key.
CREATE TABLE secrets (fingerprint_key BLOB NOT NULL);

-- The IDs that were forgotten or have expired, as a JSON list of ranges.
ALTER TABLE families ADD COLUMN forgotten TEXT NOT NULL DEFAULT '[]';

-- One row. It says how far the clock is believed.
CREATE TABLE clock (trusted INTEGER NOT NULL, doubted INTEGER);
INSERT INTO clock (trusted) SELECT coalesce(max(updated), unixepoch() * 1000) FROM conversations;

-- The files that the user has had forgotten, and that are not stored again. This table and the next
-- are also kept in the file hidden.bin.
CREATE TABLE forgotten_files (
    family INTEGER NOT NULL,              -- 0: every family. -1: a family of a database that was lost.
    fingerprint BLOB NOT NULL,            -- Of its bytes, or of its pixels.
    attachment TEXT,                      -- The ID of what it showed. An overview of many has none.
    lifted INTEGER NOT NULL DEFAULT 0,    -- Whether the user has taken the forgetting back.
    PRIMARY KEY (fingerprint, family)
) WITHOUT ROWID;
CREATE INDEX forgotten_files_by_family ON forgotten_files (family);

-- The files of the attachments that a conversation's selection hides. They outlive its expiry.
CREATE TABLE unchecked_files (
    conversation INTEGER NOT NULL,
    fingerprint BLOB NOT NULL,
    attachment INTEGER NOT NULL,          -- The key of its row in attachments, while it has one.
    PRIMARY KEY (fingerprint, conversation)
) WITHOUT ROWID;
CREATE INDEX unchecked_files_by_conversation ON unchecked_files (conversation);

-- Whether it came with a history that its conversation had not had before.
ALTER TABLE attachments ADD COLUMN is_copied INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN is_title_erased INTEGER NOT NULL DEFAULT 0;

-- The rule by which a conversation's keys are made: the store format that it began in.
ALTER TABLE conversations ADD COLUMN key_scheme INTEGER NOT NULL DEFAULT 1;
ALTER TABLE conversations RENAME COLUMN root TO beginning_key;
ALTER TABLE conversations RENAME COLUMN head TO latest_key;

ALTER TABLE marks RENAME TO join_keys;
ALTER TABLE join_keys RENAME COLUMN mark TO join_key;
ALTER TABLE calls RENAME COLUMN signature TO call_key;
ALTER TABLE copies RENAME COLUMN purpose TO kind;
UPDATE copies SET kind = 'fetched' WHERE kind = 'view';

-- A conversation has no row here until its first request, and starts from its parent's.
CREATE TABLE states (
    conversation INTEGER PRIMARY KEY,
    progress TEXT NOT NULL,                  -- JSON
    planned TEXT NOT NULL DEFAULT '{}',      -- JSON
    last_accepted TEXT NOT NULL DEFAULT '{}' -- JSON
);

CREATE TABLE occurrences (
    conversation INTEGER NOT NULL,
    place INTEGER NOT NULL,
    fingerprint BLOB NOT NULL,
    digest BLOB,                          -- It is erased when the attachment is forgotten.
    attachment TEXT,                      -- An overview of many has none.
    kind TEXT NOT NULL,                   -- upload, tool_output, fetched or restored
    turn INTEGER NOT NULL,
    seen INTEGER NOT NULL,                -- A revision of the selection.
    presence TEXT NOT NULL,               -- inline, fixed, place_only or absent
    message INTEGER NOT NULL,
    block INTEGER,
    tokens_before INTEGER NOT NULL,
    decision TEXT,                        -- JSON
    UNIQUE (conversation, place, fingerprint)
);
-- A request reads only these, however many have been compacted away.
CREATE INDEX present_occurrences ON occurrences (conversation) WHERE presence != 'absent';

CREATE TABLE compactions (
    conversation INTEGER NOT NULL,
    summary INTEGER NOT NULL,
    compaction TEXT NOT NULL,             -- JSON
    PRIMARY KEY (conversation, summary)
);

-- The first words of each turn that has an attachment.
CREATE TABLE turns (
    conversation INTEGER NOT NULL,
    number INTEGER NOT NULL,
    words TEXT NOT NULL,
    PRIMARY KEY (conversation, number)
) WITHOUT ROWID;

-- What each model has accepted, and what single conversations have guessed from its refusals.
CREATE TABLE endpoints (
    upstream TEXT NOT NULL,
    model TEXT NOT NULL,
    record TEXT NOT NULL,                 -- JSON
    PRIMARY KEY (upstream, model)
);
