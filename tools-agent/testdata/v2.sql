CREATE TABLE toolports_memories (
    number bigint NOT NULL,
    digest text NOT NULL,
    value text NOT NULL
);
CREATE TABLE toolports_records (
    kind text NOT NULL,
    scope text NOT NULL,
    name text NOT NULL,
    value text NOT NULL,
    tainted bigint NOT NULL,
    expires bigint
);
CREATE TABLE toolports_schema (
    version bigint NOT NULL
);
CREATE TABLE toolports_taints (
    namespace text NOT NULL,
    conversation text NOT NULL,
    since bigint NOT NULL,
    expires bigint
);
CREATE TABLE toolports_words (
    number bigint NOT NULL,
    words tsvector NOT NULL
);
INSERT INTO toolports_memories VALUES (4294967297, '4876a4e96fd887e44a38024e60c005d7', '{"id":"m1","text":"We deploy the billing service on Tuesdays.","tags":["ops","Billing"],"updated":"2026-12-01T12:00:00.037403913Z"}');
INSERT INTO toolports_memories VALUES (4294967298, 'dde85e7dc2eb98c8d7c3902050c1dc27', '{"id":"m2","text":"数据库备份每天凌晨三点运行。","updated":"2026-12-01T12:00:00.057421913Z","tainted":true}');
INSERT INTO toolports_memories VALUES (8589934593, '4443ab0cc893e0a38e53e0b332622c93', '{"id":"m1","text":"Zürich","updated":"2026-12-01T12:00:00.092508913Z"}');
INSERT INTO toolports_records VALUES ('receipt', '', '1', '{"digest":"7bcf589b1c51bbc6558e07961b9f8bfd5e36718af7a6eb478506476a4f8bbc12","result":{"id":"m1","action":"stored"}}', 0, 1798718400);
INSERT INTO toolports_records VALUES ('bank', '', '', '{"shelf":1,"last_id":3,"held":2,"tainted":1}', 0, NULL);
INSERT INTO toolports_records VALUES ('bank', '', 'n', '{"shelf":2,"last_id":1,"held":1,"tainted":0}', 0, NULL);
INSERT INTO toolports_records VALUES ('cell', 'js c', '000000000000', '{"begin":{"number":1}}', 0, 1798804800);
INSERT INTO toolports_records VALUES ('cell', 'js c', '000000000001', '{"end":{}}', 0, 1798804800);
INSERT INTO toolports_records VALUES ('cell', 'js c', '000000000002', '{"begin":{"number":2}}', 0, 1798804800);
INSERT INTO toolports_records VALUES ('cells', 'js c', '', '{"next":3,"owner":"CVOC7D45UKYNL3PCS7Z4J3V6ZV","tainted":true,"expires":"2027-01-01T12:00:00.104795913Z"}', 1, 1798804800);
INSERT INTO toolports_schema VALUES (2);
INSERT INTO toolports_words VALUES (4294967297, '''#1'' ''bill'' ''deploy'' ''on'' ''op'' ''servic'' ''tag0c95c7ece1ce1a9750270'' ''taga92c36e66a25ee99ff860'' ''the'' ''tuesday'' ''we''');
INSERT INTO toolports_words VALUES (4294967298, '''#1'' ''三'' ''三点'' ''份'' ''份每'' ''凌'' ''凌晨'' ''备'' ''备份'' ''天'' ''天凌'' ''库'' ''库备'' ''据'' ''据库'' ''数'' ''数据'' ''晨'' ''晨三'' ''每'' ''每天'' ''点'' ''点运'' ''行'' ''运'' ''运行''');
INSERT INTO toolports_words VALUES (8589934593, '''#2'' ''zurich''');
ALTER TABLE ONLY toolports_memories
    ADD CONSTRAINT toolports_memories_digest_key UNIQUE (digest);
ALTER TABLE ONLY toolports_memories
    ADD CONSTRAINT toolports_memories_pkey PRIMARY KEY (number);
ALTER TABLE ONLY toolports_records
    ADD CONSTRAINT toolports_records_pkey PRIMARY KEY (kind, scope, name);
ALTER TABLE ONLY toolports_taints
    ADD CONSTRAINT toolports_taints_pkey PRIMARY KEY (namespace, conversation);
ALTER TABLE ONLY toolports_words
    ADD CONSTRAINT toolports_words_pkey PRIMARY KEY (number);
CREATE INDEX toolports_records_expires ON toolports_records USING btree (expires) WHERE (expires IS NOT NULL);
CREATE INDEX toolports_words_search ON toolports_words USING gin (words) WITH (fastupdate=off);
