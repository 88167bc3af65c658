-- An outbox table as release 919259d wrote it, dumped from SQLite. Never change it.
BEGIN TRANSACTION;
CREATE TABLE "released" (
	id          INTEGER PRIMARY KEY AUTOINCREMENT,
	stored_at   BIGINT NOT NULL, -- Unix milliseconds
	destination TEXT NOT NULL,   -- queue/NAME or topic/NAME
	refusal     TEXT,
	header      TEXT NOT NULL,   -- JSON
	body        BLOB
);
INSERT INTO "released" VALUES(2,1798541257777,'queue/q','vowq: a message of 13 bytes is over the limit of 8 for queue "q"','{"key":"refused"}',X'6661722D746F6F2D6C61726765');
INSERT INTO "released" VALUES(3,1798541257780,'queue/q',NULL,'{"key":"nil"}',NULL);
INSERT INTO "released" VALUES(4,1798541257780,'queue/q',NULL,'{"key":"empty"}',X'');
INSERT INTO "released" VALUES(5,1798541257780,'queue/q',NULL,'{"key":"ключ\u0000","group":"\u003ctenant\u003e","attributes":{"a":"/gA=","é":"Yg=="}}',X'00FF0D0A27');
INSERT INTO "released" VALUES(6,1798541257780,'queue/q',NULL,'{"key":"late","delay":3600000000000}',NULL);
INSERT INTO "released" VALUES(7,1798541257781,'topic/orders',NULL,'{"key":"3G5VWSZIFAUMYTC25EKHQJYXSY"}',X'746F706963');
CREATE INDEX "released_waiting" ON "released" (destination, id) WHERE refusal IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('released',7);
COMMIT;
