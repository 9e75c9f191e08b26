-- The manifest that each game's host last sent, as JSON.
CREATE TABLE games (
    name     TEXT PRIMARY KEY,
    manifest TEXT NOT NULL
) STRICT;

-- Published maps: a seed that a player has given a name.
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
CREATE INDEX maps_by_age ON maps (game, published_at);
CREATE INDEX maps_by_author ON maps (author);
