-- A store at schema version 1. Never edit it: files like this one are in use.
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (1);
CREATE TABLE state (
	owner TEXT NOT NULL,
	name  TEXT NOT NULL,
	data  TEXT NOT NULL,
	PRIMARY KEY (owner, name)
);
INSERT INTO state VALUES ('', 'dca/eth', '{"z":9007199254740993,"a":"é"}');
INSERT INTO state VALUES ('', 'runs', '1.50');
INSERT INTO state VALUES ('ada', 'runs', 'null');
