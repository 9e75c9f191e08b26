BEGIN TRANSACTION;
CREATE TABLE accounts (
    player        TEXT PRIMARY KEY REFERENCES players (id) ON DELETE CASCADE,
    folded_name   TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created_at    REAL NOT NULL
) STRICT;
INSERT INTO "accounts" VALUES('local:udw4iqrtqnuo23tsf23dkqrq','zoë','$argon2id$v=19$m=19456,t=2,p=1$0iIxxTG5rxyOJD98M8HCNA$/Au4savfwliHh+C0ADDyxjVAcQvfFcNnk3zuYYHEaNs',1.79819324429968142508e+09);
CREATE TABLE appearances (
    player   TEXT NOT NULL,
    ended_at REAL NOT NULL,
    battle   TEXT NOT NULL REFERENCES results ON DELETE CASCADE,
    points   INTEGER,             -- This player's gain or loss.
    PRIMARY KEY (player, ended_at, battle)
) STRICT, WITHOUT ROWID;
INSERT INTO "appearances" VALUES('own-0',1.7981932445908591747e+09,'f2ac53567ff0d956be3b413e',NULL);
INSERT INTO "appearances" VALUES('own-0',1.79819324472423887253e+09,'ebbc6b48731908bbfa567f7a',NULL);
INSERT INTO "appearances" VALUES('rival-0',1.7981932445908591747e+09,'f2ac53567ff0d956be3b413e',NULL);
CREATE TABLE cup_battles (
    battle TEXT NOT NULL,
    cup    INTEGER NOT NULL REFERENCES cups ON DELETE CASCADE,
    match  TEXT NOT NULL,
    PRIMARY KEY (battle, cup)
) STRICT, WITHOUT ROWID;
INSERT INTO "cup_battles" VALUES('f2ac53567ff0d956be3b413e',2,'W1-1');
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
INSERT INTO "cups" VALUES(1,'bv5umtog3cz7aiqajuxj4vya','joust','friends','organiser-0',1.79819324435512924199e+09,'running',1.7984524444414713382e+09,0,'["ready R1-1 1798193244.4414713", "ready R2-1 1798193244.4414713", "ready R3-1 1798193244.4414713"]','{"id":"bv5umtog3cz7aiqajuxj4vya","terms":{"name":"The cup","game":"joust","preset":"friends","format":"league","seats":4,"round_s":259200.0,"lifetime_s":2592000.0,"grace_s":604800.0,"unstarted_s":2592000.0,"best_of":1,"options":{},"maps":{"main":null,"rounds":{},"pool":[],"vetoes":0},"bot":null,"start_when_full":true,"starts_at":null},"organiser":{"id":"organiser-0","name":"organiser-0","confirmed":true,"rating":null},"created_at":1798193244.3551292,"live":{"on":false,"delay_s":0.0,"listed":false},"entries":{"own-0":{"name":"own-0","accepts_live":false,"rating":null},"rival-0":{"name":"rival-0","accepts_live":false,"rating":null},"third-0":{"name":"third-0","accepts_live":false,"rating":null}},"draw":{"at":1798193244.4414713,"order":["own-0","rival-0","third-0"],"maps":{"main":{"name":"Seed 2068809574","seed":2068809574,"width":null,"height":null},"rounds":{},"pool":[],"vetoes":0},"lot":226575823366950},"plays":{"R3-1":{"came":{},"waited":{},"present":[],"proposal":null,"agreed_at":1798279200.0,"in_room":false,"battle":null,"live":null,"games":[],"ruling":null}},"withdrawals":{},"closure":null}');
INSERT INTO "cups" VALUES(2,'x3vbivspk2cqxgyffltwplbz','joust','open','organiser-0',1.79819324450185179711e+09,'finished',1.81374524461580324168e+09,0,'["champion 1798193244.6158032", "result W1-1 1798193244.6158032"]','{"id":"x3vbivspk2cqxgyffltwplbz","terms":{"name":"The cup","game":"joust","preset":"open","format":"knockout","seats":4,"round_s":86400.0,"lifetime_s":15552000.0,"grace_s":604800.0,"unstarted_s":2592000.0,"best_of":1,"options":{},"maps":{"main":null,"rounds":{},"pool":[],"vetoes":0},"bot":null,"start_when_full":false,"starts_at":null},"organiser":{"id":"organiser-0","name":"organiser-0","confirmed":true,"rating":null},"created_at":1798193244.5018518,"live":{"on":false,"delay_s":0.0,"listed":false},"entries":{"own-0":{"name":"own-0","accepts_live":false,"rating":1500.0},"rival-0":{"name":"rival-0","accepts_live":false,"rating":1500.0}},"draw":{"at":1798193244.5639334,"order":["own-0","rival-0"],"maps":{"main":{"name":"Seed 375257468","seed":375257468,"width":null,"height":null},"rounds":{},"pool":[],"vetoes":0},"lot":225137525613545},"plays":{"W1-1":{"came":{"own-0":1798193244.5919168,"rival-0":1798193244.5919168},"waited":{},"present":[],"proposal":null,"agreed_at":null,"in_room":false,"battle":null,"live":null,"games":[{"winner":"own-0","ended_at":1798193244.6158032,"public_at":1798193244.6158032,"battle":"f2ac53567ff0d956be3b413e","stopped":false}],"ruling":null}},"withdrawals":{},"closure":null}');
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
INSERT INTO "maps" VALUES('fln6ayxkyrqldlqcj7kazjr5','joust','map 0','map 0',1,'own-0',1.79819324433557152747e+09);
CREATE TABLE players (
    id        TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    rating    REAL,  -- as the player's latest token gave it
    confirmed INTEGER NOT NULL,
    banned    INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO "players" VALUES('local:udw4iqrtqnuo23tsf23dkqrq','Zoë',NULL,1,0);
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
INSERT INTO "reports" VALUES('joust','battle','ebbc6b48731908bbfa567f7a','',1.79819324472810530661e+09);
INSERT INTO "reports" VALUES('joust','battle','f2ac53567ff0d956be3b413e','',1.79819324461580324174e+09);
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
INSERT INTO "results" VALUES('f2ac53567ff0d956be3b413e','joust','host','own-0','','rival-0','','blue','','{}',NULL,NULL,NULL,0,NULL,1.79819324457326960558e+09,1.7981932445908591747e+09,1.7981932445908591747e+09,0);
INSERT INTO "results" VALUES('ebbc6b48731908bbfa567f7a','joust','bot','own-0','own-0','bot:Squire','Squire','blue','','{"name":"Seed 2","width":8,"height":6,"seed":2}',NULL,NULL,NULL,NULL,NULL,1.79819324472002363204e+09,1.79819324472423887253e+09,1.79819324472423887253e+09,0);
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
INSERT INTO "rooms" VALUES('p2pqp37xla67mr7qmmdaktzb',NULL,NULL,'{"game":"joust","kind":"bot","blue":{"id":"own-0","name":"own-0","bot":null},"red":{"id":"bot:Squire","name":"Squire","bot":"Squire"},"maps":[{"name":"Seed 1","width":8,"height":6,"seed":1},{"name":"Seed 2","width":8,"height":6,"seed":2},{"name":"Seed 3","width":8,"height":6,"seed":3}],"max_vetoes":1,"best_of":3,"score":[0,0],"options":{},"cup":null,"cup_delay_s":null}','{"phase":"game_over","vote":{"pool_size":3,"max_vetoes":1,"vetoes":{"red":[],"blue":[]},"picks":{"red":null,"blue":null},"lot":[0,1,2],"outcome":1},"score":{"blue":1,"red":0},"live":{"switched_on":[],"sliders_s":{},"stream":null},"battle":null,"idle_s":120.0,"last":{"battle":"ebbc6b48731908bbfa567f7a","winner":"blue","reason":"","watched":null,"points":null}}',1,'own-0',1.79819324465969490999e+09,1.79827964474740147589e+09);
CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,  -- SHA-256, so that a copy of the database signs nobody in
    player     TEXT NOT NULL REFERENCES players (id) ON DELETE CASCADE,
    expires_at REAL NOT NULL
) STRICT;
INSERT INTO "sessions" VALUES(X'B0007B1113B428B65AC8F7DA27B49028ECF26902072E1816241AF03C6AABD7AF','local:udw4iqrtqnuo23tsf23dkqrq',1.80078524429979944234e+09);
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
