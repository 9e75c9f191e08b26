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

CREATE UNIQUE INDEX rooms_of_cups ON rooms (cup, cup_match) WHERE cup IS NOT NULL;
CREATE INDEX rooms_by_maker ON rooms (maker, made_at) WHERE maker IS NOT NULL;
CREATE INDEX rooms_playing ON rooms (id) WHERE playing;
CREATE INDEX rooms_by_expiry ON rooms (expires_at);

-- Every finished battle, a room's or a host's own. `games` holds the manifests.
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

CREATE INDEX results_hidden ON results (public_at) WHERE hidden;
CREATE INDEX results_of_cups ON results (cup) WHERE cup IS NOT NULL;

-- The people of each result, in the order of their histories.
CREATE TABLE appearances (
    player   TEXT NOT NULL,
    ended_at REAL NOT NULL,
    battle   TEXT NOT NULL REFERENCES results ON DELETE CASCADE,
    points   INTEGER,             -- This player's gain or loss.
    PRIMARY KEY (player, ended_at, battle)
) STRICT, WITHOUT ROWID;

CREATE INDEX appearances_by_battle ON appearances (battle);
