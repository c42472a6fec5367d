CREATE TABLE sources (
	name TEXT PRIMARY KEY,
	spec TEXT NOT NULL -- corpus.Source as JSON
);
