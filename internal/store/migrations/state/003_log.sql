-- The entry is corpus.Entry as JSON; the other columns repeat what is looked up.
CREATE TABLE questions (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	asked   INTEGER NOT NULL,
	asker   TEXT NOT NULL,
	channel TEXT NOT NULL,
	message TEXT NOT NULL,
	kind    INTEGER NOT NULL, -- 0 in words, 1 about an identifier, 2 with its spelling assumed, -1 asked by nobody
	missed  INTEGER NOT NULL,
	liked   INTEGER NOT NULL,
	entry   TEXT NOT NULL
);
CREATE INDEX questions_message ON questions (channel, message);
CREATE INDEX questions_asker ON questions (asker);
CREATE INDEX questions_asked ON questions (asked);
CREATE INDEX questions_answered ON questions (kind, id, asked) WHERE missed = 0 AND kind > 0;
CREATE INDEX questions_answered_in ON questions (channel, kind, id, asked) WHERE missed = 0 AND kind > 0;
CREATE INDEX questions_liked ON questions (id) WHERE liked = 1;

CREATE TABLE votes (
	question INTEGER NOT NULL,
	voter    TEXT NOT NULL,
	helpful  INTEGER NOT NULL,
	comment  TEXT NOT NULL,
	PRIMARY KEY (question, voter)
);
CREATE INDEX votes_voter ON votes (voter);

-- Gaps and weeks are totals kept while writing, so that reading never counts questions.
CREATE TABLE gaps (
	id        INTEGER PRIMARY KEY AUTOINCREMENT,
	key       TEXT NOT NULL,
	label     TEXT NOT NULL DEFAULT '',
	cause     TEXT NOT NULL DEFAULT '',
	state     TEXT NOT NULL DEFAULT 'open',
	people    INTEGER NOT NULL DEFAULT 0,
	questions INTEGER NOT NULL DEFAULT 0,
	first     INTEGER NOT NULL DEFAULT 0,
	last      INTEGER NOT NULL DEFAULT 0,
	rank      REAL NOT NULL DEFAULT 0,
	closed    INTEGER NOT NULL DEFAULT 0,
	note      TEXT NOT NULL DEFAULT '',
	fix       TEXT NOT NULL DEFAULT '',
	seen      INTEGER NOT NULL DEFAULT 0,
	replayed  INTEGER NOT NULL DEFAULT 0, -- when it was last tried against the docs
	grouped   INTEGER NOT NULL DEFAULT 0  -- 0 while a gap in words awaits grouping by meaning
);
CREATE INDEX gaps_key ON gaps (key, closed);
CREATE INDEX gaps_queue ON gaps (closed, rank, first, last, replayed);
CREATE INDEX gaps_state ON gaps (state, closed, rank, first, last);
CREATE INDEX gaps_ungrouped ON gaps (id) WHERE grouped = 0 AND closed = 0;

-- The vectors of the labels of gaps in words.
CREATE TABLE meanings (
	gap      INTEGER PRIMARY KEY,
	embedder TEXT NOT NULL,
	vector   BLOB NOT NULL
);

CREATE TABLE misses (
	question INTEGER NOT NULL,
	key      TEXT NOT NULL,
	gap      INTEGER NOT NULL,
	label    TEXT NOT NULL,
	cause    TEXT NOT NULL,
	asked    INTEGER NOT NULL,
	asker    TEXT NOT NULL,
	channel  TEXT NOT NULL,
	private  INTEGER NOT NULL,
	scope    TEXT NOT NULL,
	notice   INTEGER NOT NULL DEFAULT 0 -- 1 when the asker is to be told of the fix, 2 once that is done
);
CREATE INDEX misses_question ON misses (question);
CREATE INDEX misses_gap ON misses (gap, question);
CREATE INDEX misses_asker ON misses (gap, asker, asked);
CREATE INDEX misses_cause ON misses (cause, gap);
CREATE INDEX misses_channel ON misses (channel, gap);
CREATE INDEX misses_notice ON misses (question, gap) WHERE notice = 1;

CREATE TABLE weeks (
	start      INTEGER NOT NULL,
	identifier INTEGER NOT NULL,
	questions  INTEGER NOT NULL,
	misses     INTEGER NOT NULL,
	PRIMARY KEY (start, identifier)
);

-- Defined identifiers that people ask about, each with its latest question.
CREATE TABLE watched (
	key      TEXT PRIMARY KEY,
	label    TEXT NOT NULL,
	question INTEGER NOT NULL
);
CREATE INDEX watched_question ON watched (question);

-- What has failed every time since it last worked.
CREATE TABLE streaks (
	name     TEXT PRIMARY KEY,
	failures INTEGER NOT NULL,
	since    INTEGER NOT NULL,
	alerted  INTEGER NOT NULL
);

-- How far replays and digests have come.
CREATE TABLE marks (
	name  TEXT PRIMARY KEY,
	value TEXT NOT NULL
);

CREATE TABLE curations (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	author  TEXT NOT NULL, -- these three name the Slack reply while it is pending
	channel TEXT NOT NULL,
	message TEXT NOT NULL,
	spec    TEXT NOT NULL -- corpus.Curation as JSON
);
