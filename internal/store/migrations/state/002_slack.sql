-- A finished job keeps its row, without the payload, so that a late copy of its event is known.
CREATE TABLE inbox (
    channel  TEXT NOT NULL,
    id       TEXT NOT NULL,
    thread   TEXT NOT NULL,
    author   TEXT NOT NULL,
    version  TEXT NOT NULL,
    digest   TEXT NOT NULL,
    payload  TEXT NOT NULL, -- empty once finished
    received INTEGER NOT NULL,
    due      INTEGER NOT NULL DEFAULT 0, -- the end of the lease, or of the pause before a retry
    owner    TEXT NOT NULL DEFAULT '',
    attempts INTEGER NOT NULL DEFAULT 0,
    place    TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (channel, id)
);
CREATE INDEX inbox_open ON inbox (received, id) WHERE payload <> '';
CREATE INDEX inbox_open_thread ON inbox (channel, thread, id) WHERE payload <> '';
CREATE INDEX inbox_thread ON inbox (channel, thread, author);

-- What Slack last said of a user or a channel. Each event reaches one replica, so they share this cache.
CREATE TABLE slack_facts (id TEXT PRIMARY KEY, fact TEXT NOT NULL, checked INTEGER NOT NULL);

CREATE TABLE slack_channels (id TEXT PRIMARY KEY, spec TEXT NOT NULL);
