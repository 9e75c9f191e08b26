-- A cup is one document. The other columns are what the public knows of it, for lists and clocks.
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
CREATE INDEX cups_listed ON cups (game, state, number) WHERE preset = 'open';
CREATE INDEX cups_by_organiser ON cups (organiser, created_at);
CREATE INDEX cups_by_clock ON cups (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX cups_busy ON cups (id) WHERE busy;

-- Each cup's organiser and entrants.
CREATE TABLE cup_members (
    player TEXT NOT NULL,
    active INTEGER NOT NULL,  -- The cup is open or running.
    cup    INTEGER NOT NULL REFERENCES cups ON DELETE CASCADE,
    PRIMARY KEY (player, active, cup)
) STRICT, WITHOUT ROWID;
CREATE INDEX cup_members_by_cup ON cup_members (cup);

-- Every battle that has been fought for a cup, whether or not it came to count.
CREATE TABLE cup_battles (
    battle TEXT NOT NULL,
    cup    INTEGER NOT NULL REFERENCES cups ON DELETE CASCADE,
    match  TEXT NOT NULL,
    PRIMARY KEY (battle, cup)
) STRICT, WITHOUT ROWID;
CREATE INDEX cup_battles_by_cup ON cup_battles (cup);

-- The games that cups have been told of, so that none counts twice.
CREATE TABLE reports (
    game        TEXT NOT NULL,
    kind        TEXT NOT NULL,  -- 'id' or 'battle'
    name        TEXT NOT NULL,
    outcome     TEXT NOT NULL,  -- Of an id, as JSON: the players in order, then the winner.
    received_at REAL NOT NULL,
    PRIMARY KEY (game, kind, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX reports_by_age ON reports (received_at);
