-- What schema version 3 adds to version2.sql. Never edit it: files like this one are in use.
UPDATE schema_version SET version = 3;
CREATE TABLE executions (
	id       TEXT NOT NULL PRIMARY KEY,
	owner    TEXT NOT NULL,
	key      TEXT NOT NULL,
	job      TEXT NOT NULL,
	open     INTEGER NOT NULL,
	created  BIGINT NOT NULL,
	updated  BIGINT NOT NULL,
	revision BIGINT NOT NULL,
	data     BYTEA NOT NULL
);
CREATE INDEX executions_open ON executions (open, owner, job);
CREATE INDEX executions_key ON executions (owner, key);
CREATE INDEX executions_updated ON executions (updated);
CREATE TABLE journal (
	owner TEXT NOT NULL,
	root  TEXT NOT NULL,
	n     INTEGER NOT NULL,
	data  BYTEA NOT NULL,
	PRIMARY KEY (root, n)
);
INSERT INTO executions VALUES ('0a', 'local', '', 'j', 1, 1, 1, 7, x'7b7d');
INSERT INTO journal VALUES ('local', '0a', 0, x'7b7d');
