BEGIN TRANSACTION;
CREATE TABLE accounts (
    player        TEXT PRIMARY KEY REFERENCES players (id) ON DELETE CASCADE,
    folded_name   TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created_at    REAL NOT NULL
) STRICT;
INSERT INTO "accounts" VALUES('local:bfceaqs3sff3ysewuhvvqvbq','zoë','$argon2id$v=19$m=19456,t=2,p=1$mdeFPr+nrGOI0yl1cyCCiQ$4eJ7kIUDks9zqpmjlpiFDaKoZ+mj27ge0ZDSPI01CSI',1.79819220473666286468e+09);
CREATE TABLE appearances (
    player   TEXT NOT NULL,
    ended_at REAL NOT NULL,
    battle   TEXT NOT NULL REFERENCES results ON DELETE CASCADE,
    points   INTEGER,             -- This player's gain or loss.
    PRIMARY KEY (player, ended_at, battle)
) STRICT, WITHOUT ROWID;
INSERT INTO "appearances" VALUES('own-0',1.7981922053749091625e+09,'d32ed1a2a9d81cc2965cda74',NULL);
INSERT INTO "appearances" VALUES('own-0',1.79819220557748627657e+09,'9686c0d326ea8b7d0ed11df0',NULL);
INSERT INTO "appearances" VALUES('rival-0',1.7981922053749091625e+09,'d32ed1a2a9d81cc2965cda74',NULL);
CREATE TABLE cup_battles (
    battle TEXT NOT NULL,
    cup    INTEGER NOT NULL REFERENCES cups ON DELETE CASCADE,
    match  TEXT NOT NULL,
    PRIMARY KEY (battle, cup)
) STRICT, WITHOUT ROWID;
INSERT INTO "cup_battles" VALUES('d32ed1a2a9d81cc2965cda74',2,'W1-1');
CREATE TABLE cup_members (
    player TEXT NOT NULL,
    active INTEGER NOT NULL,  -- The cup is open or running.
    cup    INTEGER NOT NULL REFERENCES cups ON DELETE CASCADE,
    PRIMARY KEY (player, active, cup)
) STRICT, WITHOUT ROWID;
INSERT INTO "cup_members" VALUES('organiser-0',1,1);
INSERT INTO "cup_members" VALUES('own-0',1,1);
INSERT INTO "cup_members" VALUES('rival-0',1,1);
INSERT INTO "cup_members" VALUES('third-0',1,1);
INSERT INTO "cup_members" VALUES('organiser-0',0,2);
INSERT INTO "cup_members" VALUES('own-0',0,2);
INSERT INTO "cup_members" VALUES('rival-0',0,2);
CREATE TABLE cups (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    game       TEXT NOT NULL,
    preset     TEXT NOT NULL,
    organiser  TEXT NOT NULL,
    created_at REAL NOT NULL,
    state      TEXT NOT NULL,
    wake_at    REAL,              -- Its next clock.
    busy       INTEGER NOT NULL,  -- It waits to hear from a room or a stream.
    announced  TEXT NOT NULL,     -- JSON: the news that webhooks have been given.
    record     TEXT NOT NULL      -- JSON: cups.record.Cup
) STRICT;
INSERT INTO "cups" VALUES(1,'ixz7ue2ithku3crxobeozeqd','joust','friends','organiser-0',1.79819220486833643906e+09,'running',1.79845140503149867054e+09,0,'["ready R1-1 1798192205.0314987", "ready R2-1 1798192205.0314987", "ready R3-1 1798192205.0314987"]','{"id":"ixz7ue2ithku3crxobeozeqd","terms":{"name":"The cup","game":"joust","preset":"friends","format":"league","seats":4,"round_s":259200.0,"lifetime_s":2592000.0,"grace_s":604800.0,"unstarted_s":2592000.0,"best_of":1,"options":{},"maps":{"main":null,"rounds":{},"pool":[],"vetoes":0},"bot":null,"start_when_full":true,"starts_at":null},"organiser":{"id":"organiser-0","name":"organiser-0","confirmed":true,"rating":null},"created_at":1798192204.8683364,"live":{"on":false,"delay_s":0.0,"listed":false},"entries":{"own-0":{"name":"own-0","accepts_live":false,"rating":null},"rival-0":{"name":"rival-0","accepts_live":false,"rating":null},"third-0":{"name":"third-0","accepts_live":false,"rating":null}},"draw":{"at":1798192205.0314987,"order":["third-0","rival-0","own-0"],"maps":{"main":{"name":"Seed 307501828","seed":307501828,"width":null,"height":null},"rounds":{},"pool":[],"vetoes":0},"lot":136482545691718},"plays":{"R1-1":{"came":{},"waited":{},"present":[],"proposal":null,"agreed_at":1798275600.0,"in_room":false,"battle":null,"live":null,"games":[],"ruling":null}},"withdrawals":{},"closure":null}');
INSERT INTO "cups" VALUES(2,'x66nsavmm3iqw7e5if2bcy65','joust','open','organiser-0',1.79819220521411752698e+09,'finished',1.8137442054149813652e+09,0,'["champion 1798192205.4149814", "result W1-1 1798192205.4149814"]','{"id":"x66nsavmm3iqw7e5if2bcy65","terms":{"name":"The cup","game":"joust","preset":"open","format":"knockout","seats":4,"round_s":86400.0,"lifetime_s":15552000.0,"grace_s":604800.0,"unstarted_s":2592000.0,"best_of":1,"options":{},"maps":{"main":null,"rounds":{},"pool":[],"vetoes":0},"bot":null,"start_when_full":false,"starts_at":null},"organiser":{"id":"organiser-0","name":"organiser-0","confirmed":true,"rating":null},"created_at":1798192205.2141175,"live":{"on":false,"delay_s":0.0,"listed":false},"entries":{"own-0":{"name":"own-0","accepts_live":false,"rating":1500.0},"rival-0":{"name":"rival-0","accepts_live":false,"rating":1500.0}},"draw":{"at":1798192205.3274724,"order":["own-0","rival-0"],"maps":{"main":{"name":"Seed 664937915","seed":664937915,"width":null,"height":null},"rounds":{},"pool":[],"vetoes":0},"lot":62661686559390},"plays":{"W1-1":{"came":{"own-0":1798192205.38177,"rival-0":1798192205.38177},"waited":{},"present":[],"proposal":null,"agreed_at":null,"in_room":false,"battle":null,"live":null,"games":[{"winner":"own-0","ended_at":1798192205.4149814,"public_at":1798192205.4149814,"battle":"d32ed1a2a9d81cc2965cda74","stopped":false}],"ruling":null}},"withdrawals":{},"closure":null}');
CREATE TABLE games (
    name     TEXT PRIMARY KEY,
    manifest TEXT NOT NULL
) STRICT;
INSERT INTO "games" VALUES('joust','{"title":"Joust","options":{},"bots":["Squire"],"marks":{"hit":"battle","castle_hit":"castle","cannon_shot":"cannon"},"screen":{"width":320,"height":180},"map_size":{"width":8,"height":6},"idle_s":120,"kinds":{},"live_view":"any"}');
CREATE TABLE maps (
    id           TEXT PRIMARY KEY,
    game         TEXT NOT NULL,
    name         TEXT NOT NULL,
    folded_name  TEXT NOT NULL,
    seed         INTEGER NOT NULL,
    author       TEXT NOT NULL REFERENCES players (id) ON DELETE CASCADE,
    published_at REAL NOT NULL,
    UNIQUE (game, folded_name)
) STRICT;
INSERT INTO "maps" VALUES('eevkshk7ynr67seqpkuzxzqo','joust','map 0','map 0',1,'own-0',1.7981922047998127938e+09);
CREATE TABLE players (
    id        TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    rating    REAL,  -- as the player's latest token gave it
    confirmed INTEGER NOT NULL,
    banned    INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO "players" VALUES('local:bfceaqs3sff3ysewuhvvqvbq','Zoë',NULL,1,0);
INSERT INTO "players" VALUES('own-0','own-0',NULL,1,0);
INSERT INTO "players" VALUES('organiser-0','organiser-0',NULL,1,0);
INSERT INTO "players" VALUES('rival-0','rival-0',NULL,1,0);
INSERT INTO "players" VALUES('third-0','third-0',NULL,1,0);
CREATE TABLE reports (
    game        TEXT NOT NULL,
    kind        TEXT NOT NULL,  -- 'id' or 'battle'
    name        TEXT NOT NULL,
    outcome     TEXT NOT NULL,  -- Of an id, as JSON: the players in order, then the winner.
    received_at REAL NOT NULL,
    PRIMARY KEY (game, kind, name)
) STRICT, WITHOUT ROWID;
INSERT INTO "reports" VALUES('joust','battle','9686c0d326ea8b7d0ed11df0','',1.79819220558468556405e+09);
INSERT INTO "reports" VALUES('joust','battle','d32ed1a2a9d81cc2965cda74','',1.79819220541498136526e+09);
CREATE TABLE results (
    battle     TEXT PRIMARY KEY,
    game       TEXT NOT NULL,
    kind       TEXT NOT NULL,     -- The room's, or 'host'.
    blue       TEXT NOT NULL,
    blue_name  TEXT NOT NULL,
    red        TEXT NOT NULL,
    red_name   TEXT NOT NULL,
    winner     TEXT,              -- 'blue', 'red', or null for no one.
    reason     TEXT NOT NULL,
    map        TEXT NOT NULL,     -- JSON
    cup        TEXT,
    cup_name   TEXT,
    round_name TEXT,
    watched    INTEGER,           -- Null if it was never live.
    points     INTEGER,           -- Elo that passed to the winner; null if it was not rated.
    began_at   REAL NOT NULL,
    ended_at   REAL NOT NULL,
    public_at  REAL NOT NULL,     -- While it is hidden, only when that is expected.
    hidden     INTEGER NOT NULL   -- The stream has not shown it yet.
) STRICT;
INSERT INTO "results" VALUES('d32ed1a2a9d81cc2965cda74','joust','host','own-0','','rival-0','','blue','','{}',NULL,NULL,NULL,0,NULL,1.79819220534237170219e+09,1.7981922053749091625e+09,1.7981922053749091625e+09,0);
INSERT INTO "results" VALUES('9686c0d326ea8b7d0ed11df0','joust','bot','own-0','own-0','bot:Squire','Squire','blue','','{"name":"Seed 1","width":8,"height":6,"seed":1}',NULL,NULL,NULL,NULL,NULL,1.7981922055697739124e+09,1.79819220557748627657e+09,1.79819220557748627657e+09,0);
CREATE TABLE rooms (
    id         TEXT PRIMARY KEY,
    cup        TEXT,
    cup_match  TEXT,
    terms      TEXT NOT NULL,     -- JSON: lobby.matches.MatchTerms
    progress   TEXT NOT NULL,     -- JSON: rooms.Progress
    playing    INTEGER NOT NULL,  -- It has clocks to take up after a restart.
    maker      TEXT,              -- Null for a room of a cup or of the queue.
    made_at    REAL NOT NULL,
    expires_at REAL NOT NULL
) STRICT;
INSERT INTO "rooms" VALUES('743dzslubadra7iwxg6qx7no',NULL,NULL,'{"game":"joust","kind":"bot","blue":{"id":"own-0","name":"own-0","bot":null},"red":{"id":"bot:Squire","name":"Squire","bot":"Squire"},"maps":[{"name":"Seed 1","width":8,"height":6,"seed":1},{"name":"Seed 2","width":8,"height":6,"seed":2},{"name":"Seed 3","width":8,"height":6,"seed":3}],"max_vetoes":1,"best_of":3,"score":[0,0],"options":{},"cup":null,"cup_delay_s":null}','{"phase":"game_over","vote":{"pool_size":3,"max_vetoes":1,"vetoes":{"red":[],"blue":[]},"picks":{"red":null,"blue":null},"lot":[0,1,2],"outcome":0},"score":{"blue":1,"red":0},"live":{"switched_on":[],"sliders_s":{},"stream":null},"battle":null,"idle_s":120.0,"last":{"battle":"9686c0d326ea8b7d0ed11df0","winner":"blue","reason":"","watched":null,"points":null}}',1,'own-0',1.79819220549942445754e+09,1.79827860559938836094e+09);
CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,  -- SHA-256, so that a copy of the database signs nobody in
    player     TEXT NOT NULL REFERENCES players (id) ON DELETE CASCADE,
    expires_at REAL NOT NULL
) STRICT;
INSERT INTO "sessions" VALUES(X'5AA6EC11D271C2712FA154627769A0EA485A07DA42090876287B0722628716C0','local:bfceaqs3sff3ysewuhvvqvbq',1.80078420473681902885e+09);
CREATE TABLE webhooks (
    number   INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order in which they were stored
    id       TEXT NOT NULL,
    url      TEXT NOT NULL,
    event    TEXT NOT NULL,
    data     TEXT NOT NULL,
    subject  TEXT,
    due_at   REAL NOT NULL,  -- the next attempt; infinite while that is not known
    sent_at  REAL,           -- when the first attempt was due, once it has been made
    attempts INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX players_banned ON players (id) WHERE banned;
CREATE INDEX sessions_by_player ON sessions (player);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
CREATE INDEX maps_by_age ON maps (game, published_at);
CREATE INDEX maps_by_author ON maps (author);
CREATE UNIQUE INDEX rooms_of_cups ON rooms (cup, cup_match) WHERE cup IS NOT NULL;
CREATE INDEX rooms_by_maker ON rooms (maker, made_at) WHERE maker IS NOT NULL;
CREATE INDEX rooms_playing ON rooms (id) WHERE playing;
CREATE INDEX rooms_by_expiry ON rooms (expires_at);
CREATE INDEX results_hidden ON results (public_at) WHERE hidden;
CREATE INDEX results_of_cups ON results (cup) WHERE cup IS NOT NULL;
CREATE INDEX appearances_by_battle ON appearances (battle);
CREATE INDEX cups_listed ON cups (game, state, number) WHERE preset = 'open';
CREATE INDEX cups_by_organiser ON cups (organiser, created_at);
CREATE INDEX cups_by_clock ON cups (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX cups_busy ON cups (id) WHERE busy;
CREATE INDEX cup_members_by_cup ON cup_members (cup);
CREATE INDEX cup_battles_by_cup ON cup_battles (cup);
CREATE INDEX reports_by_age ON reports (received_at);
CREATE INDEX webhooks_by_time ON webhooks (url, due_at);
CREATE INDEX webhooks_by_subject ON webhooks (subject) WHERE subject IS NOT NULL;
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 5;
