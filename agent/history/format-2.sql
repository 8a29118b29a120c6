-- From format 1 (release 0.1.0) to format 2. A new file takes both steps too.

-- Conversations' states, when the engine runs in this process. Format 1 kept them in a file of their own;
-- `outbox` holds only events that it had yet to bring over.
CREATE TABLE states (
    key TEXT PRIMARY KEY,
    updated REAL NOT NULL,
    revision BLOB NOT NULL,
    outbox BLOB NOT NULL DEFAULT x'',
    state BLOB NOT NULL,
    parts BLOB NOT NULL
);
CREATE INDEX states_by_age ON states (updated);

ALTER TABLE events ADD COLUMN message_id TEXT NOT NULL DEFAULT '';
UPDATE events SET message_id = json_extract(CAST(json AS TEXT), '$.data.message_id');
CREATE INDEX events_by_message ON events (key, message_id);
CREATE INDEX inbox_by_message ON inbox (key, id);
ALTER TABLE inbox ADD COLUMN is_history INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN edited REAL;
ALTER TABLE messages ADD COLUMN version REAL NOT NULL DEFAULT 0; -- of its latest edit

-- A forgotten message is known again by its fingerprint, and its events by a time up to `written`.
-- Without a fingerprint its id is enough.
ALTER TABLE trimmed ADD COLUMN fingerprint BLOB;
ALTER TABLE tombstones ADD COLUMN fingerprint BLOB;
ALTER TABLE tombstones ADD COLUMN written REAL NOT NULL DEFAULT 0;
UPDATE tombstones SET kind = 'forgotten', written = at WHERE kind = 'in flight';

-- Erasures that have yet to reach the workers' states.
CREATE TABLE unfinished_erasures (seq INTEGER PRIMARY KEY AUTOINCREMENT, erasure BLOB NOT NULL);

ALTER TABLE conversations ADD COLUMN tags BLOB NOT NULL DEFAULT '{}';
ALTER TABLE messages ADD COLUMN speaker_id TEXT NOT NULL DEFAULT '';
UPDATE messages SET speaker_id = speaker;
CREATE INDEX messages_by_person ON messages (key, speaker_id, seq);

-- An incident is kept for as long as the alert that last said what it is about.
CREATE TABLE incidents (
    key TEXT NOT NULL,
    id TEXT NOT NULL,
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    is_open INTEGER NOT NULL,
    is_reopened INTEGER NOT NULL DEFAULT 0, -- "handled" was undone
    handled_message INTEGER NOT NULL DEFAULT 0, -- the last `seq` when it ended as handled
    json BLOB NOT NULL,
    PRIMARY KEY (key, id)
);
CREATE INDEX incidents_by_event ON incidents (event);
CREATE INDEX open_incidents ON incidents (key) WHERE is_open;

-- Ticks to send to the engine, unless another message comes first.
CREATE TABLE timers (seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, due REAL NOT NULL, tick BLOB NOT NULL);
CREATE INDEX timers_by_conversation ON timers (key);
CREATE INDEX timers_by_due ON timers (due);

-- Corrections lie on what they correct, and so are erased and expire with it.
ALTER TABLE messages ADD COLUMN correction BLOB;
ALTER TABLE events ADD COLUMN useful INTEGER;

-- Daily totals, which never expire. An empty `tag` is all conversations; an empty `value`, any of the tag's.
CREATE TABLE totals (
    kind TEXT NOT NULL,
    tag TEXT NOT NULL,
    value TEXT NOT NULL,
    day TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (kind, tag, value, day, name)
) WITHOUT ROWID;

-- What each conversation has added to them, for as long as it can be repeated, changed or erased.
CREATE TABLE counted_days (
    key TEXT NOT NULL,
    day TEXT NOT NULL,
    received REAL NOT NULL,
    tags BLOB NOT NULL,
    PRIMARY KEY (key, day)
) WITHOUT ROWID;
CREATE INDEX counted_days_by_age ON counted_days (received);
CREATE TABLE counted (
    key TEXT NOT NULL,
    item TEXT NOT NULL,
    day TEXT NOT NULL,
    facts BLOB NOT NULL,
    PRIMARY KEY (key, item),
    FOREIGN KEY (key, day) REFERENCES counted_days ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX counted_by_day ON counted (key, day);
