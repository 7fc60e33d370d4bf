-- What schema version 2 adds to version1.sql. Never edit it: files like this one are in use.
UPDATE schema_version SET version = 2;
CREATE TABLE notes (
	owner TEXT NOT NULL,
	space TEXT NOT NULL,
	key   TEXT NOT NULL,
	value BYTEA NOT NULL,
	PRIMARY KEY (owner, space, key)
);
CREATE TABLE results (
	owner   TEXT NOT NULL,
	id      TEXT NOT NULL,
	expires BIGINT NOT NULL,
	size    BIGINT NOT NULL,
	data    BYTEA NOT NULL,
	PRIMARY KEY (owner, id)
);
INSERT INTO notes VALUES ('', 'mount/shop', 'document', x'303037');
INSERT INTO results VALUES ('local', 'r1', 9000000000000000, 3, x'5b315d');
