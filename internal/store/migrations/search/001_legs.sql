-- PostgreSQL only. All of this is derived from the index, and is in no backup.

-- How far each leg has come. Whoever holds a leg's row may write its tables.
CREATE TABLE search_marks (
	leg      TEXT PRIMARY KEY,
	epoch    TEXT NOT NULL DEFAULT '',
	recipe   TEXT NOT NULL DEFAULT '', -- the analyzer's version, or the embedder
	revision BIGINT NOT NULL DEFAULT 0,
	version  BIGINT NOT NULL DEFAULT 0, -- keywords: random, drawn anew when a segment changes
	width    BIGINT NOT NULL DEFAULT 0, -- vectors: 0 until search_vectors is made
	linked   BIGINT NOT NULL DEFAULT 0  -- vectors: the HNSW index holds the rows with added <= linked
);
INSERT INTO search_marks (leg) VALUES ('keywords'), ('vectors');

CREATE TABLE search_segments (
	id     BIGINT PRIMARY KEY, -- its first chunk
	chunks BYTEA NOT NULL      -- varints: the step to each chunk's id, and its length or 0 once removed
);

CREATE TABLE search_postings (
	term     BIGINT NOT NULL, -- a hash of language and text
	segment  BIGINT NOT NULL,
	postings BYTEA NOT NULL,  -- varints: the step to each chunk's place in the segment, and the frequency
	PRIMARY KEY (term, segment)
) WITH (toast_tuple_target = 8160);
ALTER TABLE search_postings ALTER postings SET STORAGE EXTERNAL;
CREATE INDEX search_postings_segment ON search_postings (segment);
