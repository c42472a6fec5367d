-- Every id below is drawn from head.revision and never reused, so "what changed
-- since revision r" is "id > r" in each table.
CREATE TABLE head (
	epoch    TEXT NOT NULL, -- random; derived indexes of another epoch are void
	revision INTEGER NOT NULL,
	embedder TEXT NOT NULL
);

-- A document's chunks have the ids id+1 to id+chunks.
CREATE TABLE documents (
	id       INTEGER PRIMARY KEY,
	source   TEXT NOT NULL,
	path     TEXT NOT NULL,
	title    TEXT NOT NULL,
	url      TEXT NOT NULL,
	language TEXT NOT NULL,
	updated  INTEGER NOT NULL,
	stamp    TEXT NOT NULL,
	hash     TEXT NOT NULL,
	skip     TEXT NOT NULL,
	chunks   INTEGER NOT NULL,
	UNIQUE (source, path)
);

-- The catalogue: a line "chunk place name" per definition, a line per mention.
CREATE TABLE names (
	document INTEGER PRIMARY KEY,
	defines  TEXT NOT NULL,
	mentions TEXT NOT NULL,
	prose    BLOB NOT NULL -- a byte per chunk: its prose in units of 8 bytes
);

CREATE TABLE chunks (
	id       INTEGER PRIMARY KEY,
	document INTEGER NOT NULL,
	hash     INTEGER NOT NULL,
	heading  TEXT NOT NULL,
	anchor   TEXT NOT NULL,
	text     TEXT NOT NULL
);
CREATE INDEX chunks_hash ON chunks (hash);

-- Keyed by the hash of the text, so that no text is embedded twice.
CREATE TABLE vectors (
	id     INTEGER PRIMARY KEY,
	hash   INTEGER NOT NULL UNIQUE,
	vector BLOB NOT NULL
);

CREATE TABLE removals (
	id       INTEGER PRIMARY KEY,
	document INTEGER NOT NULL,
	chunks   INTEGER NOT NULL
);
