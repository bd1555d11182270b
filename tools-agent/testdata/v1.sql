BEGIN TRANSACTION;
CREATE TABLE toolports_records (
		kind TEXT NOT NULL,
		scope TEXT NOT NULL,
		name TEXT NOT NULL,
		value TEXT NOT NULL,
		tainted BIGINT NOT NULL,
		expires BIGINT,
		PRIMARY KEY (kind, scope, name));
INSERT INTO toolports_records VALUES('outcome','c','1','{"digest":"cf215a47cf153da7d79588d7176c594d439dea3f3f04aee04ba21d010989196e","text":"a ran 1","data":{"text":"a"}}',0,1798718400);
INSERT INTO toolports_records VALUES('intent','c','2','{"call":{"conversation":"c","id":"2","tool":"cut","resources":[{"kind":"path","name":"a.txt"}],"started":"2026-12-01T12:00:00.00128664Z","replay_safe":false},"digest":"58576ba88ecf126ed4f0ca3d0cce7b56ecb2abb3f00e74f784bd29cac2ca03f9","owner":"","attempt":"MTNB4PBG54C4AL2MPJKMKASMAO"}',0,1798718400);
INSERT INTO toolports_records VALUES('fact','','city','{"key":"city","value":"Zürich","updated":"2026-12-01T12:00:00.002201596Z","tainted":true}',1,NULL);
INSERT INTO toolports_records VALUES('receipt','c','3','{"digest":"90402137709e334cbe0669aebf0eb21396ffd9224b7d39a23fcf1023254e9dc1","result":false}',0,1798718400);
INSERT INTO toolports_records VALUES('outcome','c','3','{"digest":"90402137709e334cbe0669aebf0eb21396ffd9224b7d39a23fcf1023254e9dc1","text":"stored city"}',0,1798718400);
INSERT INTO toolports_records VALUES('plan','c','','{"items":[{"id":"tadf580","text":"first","state":"pending"},{"id":"t5bd3da","text":"second","state":"in_progress"}]}',0,NULL);
INSERT INTO toolports_records VALUES('receipt','c','4','{"digest":"1212c92c4f5728b248c8c4fd239768b8f52c59177c848404331518a3aa97022f","result":[{"id":"tadf580","text":"first","state":"pending"},{"id":"t5bd3da","text":"second","state":"pending"}]}',0,1798718400);
INSERT INTO toolports_records VALUES('outcome','c','4','{"digest":"1212c92c4f5728b248c8c4fd239768b8f52c59177c848404331518a3aa97022f","text":"tadf580 [pending] first\nt5bd3da [pending] second","data":[{"id":"tadf580","text":"first","state":"pending"},{"id":"t5bd3da","text":"second","state":"pending"}]}',0,1798718400);
INSERT INTO toolports_records VALUES('schedule','','ced13919fd2','{"schedule":{"id":"ced13919fd2","action":"report","cron":"0 9 * * MON","timezone":"Europe/Paris","conversation":"c","created":"2026-12-01T12:00:00Z","next":"2026-12-07T08:00:00Z"}}',0,NULL);
INSERT INTO toolports_records VALUES('receipt','c','5','{"digest":"44455a50146b1130dafb18f54e4ae18c7321f309abd703743211db9b89ca21cf","result":{"id":"ced13919fd2","action":"report","cron":"0 9 * * MON","timezone":"Europe/Paris","conversation":"c","created":"2026-12-01T12:00:00Z","next":"2026-12-07T08:00:00Z"}}',0,1798718400);
INSERT INTO toolports_records VALUES('outcome','c','5','{"digest":"44455a50146b1130dafb18f54e4ae18c7321f309abd703743211db9b89ca21cf","text":"scheduled ced13919fd2: cron 0 9 * * MON (Europe/Paris); next Mon 2026-12-07 09:00:00 +01:00, Mon 2026-12-14 09:00:00 +01:00, Mon 2026-12-21 09:00:00 +01:00","data":{"id":"ced13919fd2","action":"report","cron":"0 9 * * MON","timezone":"Europe/Paris","conversation":"c","created":"2026-12-01T12:00:00Z","next":"2026-12-07T08:00:00Z"}}',0,1798718400);
INSERT INTO toolports_records VALUES('macro','','mail','{"name":"mail","description":"d","steps":[{"tool":"send","input":{"text":"{{to}}"}}]}',0,NULL);
INSERT INTO toolports_records VALUES('tally','c','','{"starts":["2026-12-01T12:00:00.006466009Z"]}',0,1796212800);
INSERT INTO toolports_records VALUES('job','c','j7351eac636812a63','{"job":{"id":"j7351eac636812a63","prompt":"send {\"text\":\"before\"}\nsend {\"text\":\"after\"}","mode":"work","parent":"c","created":"2026-12-01T12:00:00.006466009Z","state":"stopped","reason":"its budget of 1 steps is spent","text":"before ran 2","steps":1,"elapsed_ns":1552257},"digest":"d7d10a9fcc897dcf1c160e60958683d346fedff7bc2fa0f95bbadf6ef0dc88da","root":"c","depth":1,"owner":"NWFL43UKCJK4R25TS7P6EDMQLG","run":1}',0,1798718400);
INSERT INTO toolports_records VALUES('outcome','child:j7351eac636812a63','0','{"digest":"56bdbd3cb1e07727136e52b2a58adc89ef4b3a5ab781aee35487c71e9735d777","text":"before ran 2","data":{"text":"before"}}',0,1798718400);
INSERT INTO toolports_records VALUES('transcript','c','j7351eac636812a63','["before ran 2"]',0,1798718400);
INSERT INTO toolports_records VALUES('outcome','c','6','{"digest":"d7d10a9fcc897dcf1c160e60958683d346fedff7bc2fa0f95bbadf6ef0dc88da","text":"failed: the child did not finish, and what it did is not undone; job can resume it if it has budget left\nj7351eac636812a63: stopped (its budget of 1 steps is spent), steps 1, time 0s\nIts last words: before ran 2","data":{"id":"j7351eac636812a63","prompt":"send {\"text\":\"before\"}\nsend {\"text\":\"after\"}","mode":"work","parent":"c","created":"2026-12-01T12:00:00.006466009Z","state":"stopped","reason":"its budget of 1 steps is spent","text":"before ran 2","steps":1,"elapsed_ns":1552257},"code":"failed","message":"the child did not finish, and what it did is not undone; job can resume it if it has budget left"}',0,1798718400);
INSERT INTO toolports_records VALUES('limit','','k','{"full":"2026-12-01T13:00:00.009053831Z"}',0,1796130000);
CREATE TABLE toolports_schema (version BIGINT NOT NULL);
INSERT INTO toolports_schema VALUES(1);
CREATE INDEX toolports_records_expires ON toolports_records (expires) WHERE expires IS NOT NULL;
COMMIT;
