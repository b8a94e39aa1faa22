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
    key INTEGER PRIMARY KEY,              -- The words' initial * 2^32 + the block
    block INTEGER NOT NULL,
    words BLOB NOT NULL
);
CREATE INDEX search_words_by_block ON search_words (block);

-- The blocks that have to be built again. Each change to one gives it a new random number.
CREATE TABLE outdated_search_blocks (block INTEGER PRIMARY KEY, change INTEGER NOT NULL);
INSERT INTO outdated_search_blocks SELECT DISTINCT entry / 64, 0 FROM search_texts;

CREATE INDEX attachments_by_name ON attachments (name COLLATE NOCASE) WHERE name IS NOT NULL;
