-- Format 3 adds what reaches across conversations, and the log of requests.

-- The words around each attachment, at the length that search covers.
CREATE TABLE search_texts (
    entry INTEGER PRIMARY KEY,            -- Its number in the index. Each 64 of them are a block.
    attachment INTEGER NOT NULL UNIQUE,
    address TEXT NOT NULL DEFAULT '',
    prompt TEXT NOT NULL,
    tool_call TEXT NOT NULL,
    reply TEXT NOT NULL,
    final_reply TEXT NOT NULL DEFAULT ''
);
INSERT INTO search_texts (attachment, prompt, tool_call, reply)
    SELECT key, substr(words, 1, line_end - 1), substr(words, line_end + 1), reply
    FROM (SELECT key, words, reply, instr(words || char(10), char(10)) AS line_end FROM attachments)
    ORDER BY key;

-- The index, in place of the table search. search/index.rs describes its rows.
DROP TABLE search;
CREATE TABLE search_words (
    key INTEGER PRIMARY KEY,              -- The words' shard * 2^32 + the block
    block INTEGER NOT NULL,
    words BLOB NOT NULL
);
CREATE INDEX search_words_by_block ON search_words (block);

-- The blocks that have to be built again. Each change to one gives it a new random number.
CREATE TABLE outdated_search_blocks (block INTEGER PRIMARY KEY, change INTEGER NOT NULL);
INSERT INTO outdated_search_blocks SELECT DISTINCT entry / 64, 0 FROM search_texts;

CREATE INDEX attachments_by_name ON attachments (name COLLATE NOCASE) WHERE name IS NOT NULL;

-- One row. It says whether text recognition is on, and whether the user has been told of it.
CREATE TABLE recognition (is_on INTEGER NOT NULL, was_mentioned INTEGER NOT NULL);
INSERT INTO recognition VALUES (0, 0);

-- The text of each image, and of each page of a PDF.
CREATE TABLE page_texts (
    digest BLOB NOT NULL,
    page INTEGER NOT NULL,
    version INTEGER NOT NULL,             -- Of the model that read it.
    failure TEXT,
    text TEXT NOT NULL,
    regions TEXT NOT NULL,                -- JSON
    PRIMARY KEY (digest, page)
);
CREATE TRIGGER text_goes_with_its_last_attachment AFTER DELETE ON attachments
WHEN NOT EXISTS (SELECT 1 FROM attachments WHERE digest = old.digest)
BEGIN
    DELETE FROM page_texts WHERE digest = old.digest;
END;

-- The most telling line of its text, and the version of the model that has dealt with it.
ALTER TABLE attachments ADD COLUMN headline TEXT;
ALTER TABLE attachments ADD COLUMN text_version INTEGER NOT NULL DEFAULT 0;
CREATE INDEX attachments_by_text_version ON attachments (text_version);

-- When it was imported, or 0. While that is later than its last use, it has only been imported.
ALTER TABLE conversations ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;

-- One row.
CREATE TABLE switches (
    is_all_paused INTEGER NOT NULL,
    are_unchecks_listed INTEGER NOT NULL  -- Whether unchecked_files has the unchecks from format 1.
);
INSERT INTO switches VALUES (0, NOT EXISTS (SELECT 1 FROM conversations));

-- The latest requests. log.rs describes the rows.
CREATE TABLE log (
    key INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    conversation INTEGER,
    attempts TEXT NOT NULL,               -- JSON
    entry TEXT NOT NULL,                  -- JSON
    texts BLOB NOT NULL                   -- Eight bytes of hash for each.
);
CREATE INDEX log_by_conversation ON log (conversation);
CREATE TABLE log_texts (
    conversation INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation, hash)
);

-- The figures of requests, in place of the table totals. A row may stand for several requests.
CREATE TABLE usage (
    conversation INTEGER NOT NULL,
    time INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    bytes_in INTEGER NOT NULL,
    bytes_out INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cost REAL NOT NULL,
    tokens_saved INTEGER NOT NULL,
    direct_cost REAL NOT NULL,
    thinking_dropped INTEGER NOT NULL
);
CREATE INDEX usage_by_conversation ON usage (conversation);
INSERT INTO usage SELECT conversation, updated, stats ->> 'requests', stats ->> 'bytes_in',
        stats ->> 'bytes_out', stats ->> 'input_tokens', stats ->> 'cache_read_tokens',
        stats ->> 'cache_write_tokens', coalesce(stats ->> 'cost', 0), stats ->> 'estimated_tokens_saved',
        coalesce(stats ->> 'estimated_direct_cost', 0), stats ->> 'thinking_dropped'
    FROM totals JOIN conversations ON key = conversation;
DROP TABLE totals;

-- The folder that the agent works in.
ALTER TABLE conversations ADD COLUMN project TEXT;

-- The starred attachments, one for each file in a project.
CREATE TABLE library (
    project TEXT NOT NULL,
    digest BLOB NOT NULL,
    attachment INTEGER NOT NULL,
    pinned INTEGER NOT NULL DEFAULT 0,
    UNIQUE (digest, project)
);
CREATE INDEX library_by_project ON library (project, pinned);
CREATE INDEX library_by_attachment ON library (attachment);

-- The attachments that came into their families from the library.
CREATE TABLE loans (attachment INTEGER PRIMARY KEY);

-- The attachments that are to go with a conversation's next prompt.
CREATE TABLE attached (
    conversation INTEGER NOT NULL,
    attachment INTEGER NOT NULL,
    PRIMARY KEY (conversation, attachment)
) WITHOUT ROWID;

-- The conversation in which the user asked for it. It is null if that is unknown, and in the rows
-- of the other families that the forgetting has reached.
ALTER TABLE forgotten_files ADD COLUMN made_in INTEGER;

-- Whether the user has had the whole conversation forgotten. It stays when the conversation is
-- resumed, and only an undo clears it. Format 1 did not tell forgetting from expiry, so both count.
-- In format 2, the selection is all that shows it of one that was resumed.
ALTER TABLE conversations ADD COLUMN was_forgotten INTEGER NOT NULL DEFAULT 0;
UPDATE conversations SET was_forgotten = 1
    WHERE NOT listed AND (is_title_erased OR key_scheme = 1)
        OR owner IS NULL AND json_array_length(selection, '$.forgotten') > 0;
