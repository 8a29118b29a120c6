-- `key` is a digest of the conversation's id, so that a tombstone need not name what it erased.
-- Times are Unix seconds.

CREATE TABLE conversations (
    key TEXT PRIMARY KEY,
    id TEXT NOT NULL,
    updated REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    rank REAL NOT NULL DEFAULT 0,
    handled_message INTEGER NOT NULL DEFAULT 0, -- the last `seq` of each that someone has dealt with
    handled_event INTEGER NOT NULL DEFAULT 0,
    summary BLOB
);
CREATE INDEX conversations_by_age ON conversations (updated);
CREATE INDEX conversations_by_revision ON conversations (revision);

CREATE TABLE messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    id TEXT NOT NULL,
    received REAL NOT NULL,
    speaker TEXT NOT NULL,
    role TEXT NOT NULL,
    timestamp TEXT,
    clipped INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    turn INTEGER,
    emotion BLOB,
    cause BLOB,
    text TEXT NOT NULL DEFAULT '',
    UNIQUE (key, id)
);
CREATE INDEX messages_in_order ON messages (key, seq);
CREATE INDEX messages_by_age ON messages (received);

-- Messages that a full transcript has let go, so that a repeat of one is still known as such.
CREATE TABLE trimmed (key TEXT NOT NULL, id TEXT NOT NULL, received REAL NOT NULL, UNIQUE (key, id));
CREATE INDEX trimmed_by_age ON trimmed (received);

CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL,
    type TEXT NOT NULL,
    received REAL NOT NULL,
    json BLOB NOT NULL
);
CREATE INDEX events_by_conversation ON events (key, type);
CREATE INDEX events_by_type ON events (type);
CREATE INDEX events_by_age ON events (received);

CREATE TABLE deliveries (
    sink TEXT NOT NULL,
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    key TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (sink, event)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_event ON deliveries (event);
CREATE INDEX deliveries_by_attempts ON deliveries (sink, attempts, event);
CREATE INDEX deliveries_in_order ON deliveries (sink, key, event);

-- Messages that wait for the engine, when it runs in this process.
CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    id TEXT NOT NULL,
    received REAL NOT NULL,
    size INTEGER NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX inbox_sizes ON inbox (size);

-- What must not come back when a record of it arrives late. `id` is '' for a whole conversation.
CREATE TABLE tombstones (
    key TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (key, id)
) WITHOUT ROWID;
CREATE INDEX tombstones_by_age ON tombstones (at);

-- Counters, Kafka offsets and the times until which sinks are left alone.
CREATE TABLE marks (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
