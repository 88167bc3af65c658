-- An outbox table as release 919259d wrote it: pg_dump's output, less its settings and the schema's name. Never change it.
CREATE TABLE released (
    id bigint NOT NULL,
    stored_at bigint NOT NULL,
    destination text NOT NULL,
    refusal text,
    header text NOT NULL,
    body bytea
);
ALTER TABLE released ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME released_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO released OVERRIDING SYSTEM VALUE VALUES (2, 1798541257701, 'queue/q', 'vowq: a message of 13 bytes is over the limit of 8 for queue "q"', '{"key":"refused"}', '\x6661722d746f6f2d6c61726765');
INSERT INTO released OVERRIDING SYSTEM VALUE VALUES (3, 1798541257705, 'queue/q', NULL, '{"key":"nil"}', NULL);
INSERT INTO released OVERRIDING SYSTEM VALUE VALUES (4, 1798541257705, 'queue/q', NULL, '{"key":"empty"}', '\x');
INSERT INTO released OVERRIDING SYSTEM VALUE VALUES (5, 1798541257705, 'queue/q', NULL, '{"key":"ключ\u0000","group":"\u003ctenant\u003e","attributes":{"a":"/gA=","é":"Yg=="}}', '\x00ff0d0a27');
INSERT INTO released OVERRIDING SYSTEM VALUE VALUES (6, 1798541257705, 'queue/q', NULL, '{"key":"late","delay":3600000000000}', NULL);
INSERT INTO released OVERRIDING SYSTEM VALUE VALUES (7, 1798541257705, 'topic/orders', NULL, '{"key":"ZRDSD42TNWBRACE6676CZFCJLT"}', '\x746f706963');
SELECT pg_catalog.setval('released_id_seq', 7, true);
ALTER TABLE ONLY released
    ADD CONSTRAINT released_pkey PRIMARY KEY (id);
CREATE INDEX released_waiting ON released USING btree (destination, id) WHERE (refusal IS NULL);
