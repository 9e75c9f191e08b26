-- Everyone who has signed in, here or with a game's token. Times are seconds since the epoch.
CREATE TABLE players (
    id        TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    rating    REAL,  -- as the player's latest token gave it
    confirmed INTEGER NOT NULL,
    banned    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX players_banned ON players (id) WHERE banned;

-- Those who signed up here.
CREATE TABLE accounts (
    player        TEXT PRIMARY KEY REFERENCES players (id) ON DELETE CASCADE,
    folded_name   TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created_at    REAL NOT NULL
) STRICT;

CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,  -- SHA-256, so that a copy of the database signs nobody in
    player     TEXT NOT NULL REFERENCES players (id) ON DELETE CASCADE,
    expires_at REAL NOT NULL
) STRICT;
CREATE INDEX sessions_by_player ON sessions (player);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
