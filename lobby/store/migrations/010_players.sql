-- `players.name` is a player's one present name. Any other stored name is as it was given, and is
-- shown only for someone who has no row here.
ALTER TABLE players ADD COLUMN name_key TEXT NOT NULL DEFAULT '';  -- Shared by look-alike names.
ALTER TABLE players ADD COLUMN renamed_at REAL;  -- Once it is set, no token changes the name.
ALTER TABLE players ADD COLUMN deleted_as TEXT;  -- Their new id, until it has replaced this one.
UPDATE players SET name_key = name_key(name);
CREATE INDEX players_by_name_key ON players (name_key);
CREATE INDEX players_being_deleted ON players (id) WHERE deleted_as IS NOT NULL;

ALTER TABLE sessions ADD COLUMN data TEXT;  -- JSON: the `data` claim of the token that began it.

-- What the running server has yet to act on, whichever process did it.
CREATE TABLE player_changes (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    player  TEXT NOT NULL,
    kind    TEXT NOT NULL,  -- 'name' or 'signed_out'
    sign_in TEXT            -- The one that has ended. Null for all of them.
) STRICT;
CREATE TRIGGER player_added AFTER INSERT ON players BEGIN
    INSERT INTO player_changes (player, kind) VALUES (new.id, 'name');
END;
CREATE TRIGGER player_renamed AFTER UPDATE OF name ON players WHEN new.name != old.name BEGIN
    INSERT INTO player_changes (player, kind) VALUES (new.id, 'name');
END;

-- The sign-in that last took each seat.
CREATE TABLE seats (
    room    TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    player  TEXT NOT NULL,
    sign_in TEXT NOT NULL,  -- The SHA-256 of its token, in hex.
    PRIMARY KEY (room, player)
) STRICT, WITHOUT ROWID;
CREATE INDEX seats_by_player ON seats (player);
CREATE INDEX seats_by_sign_in ON seats (sign_in);

CREATE TABLE discord_links (
    player     TEXT PRIMARY KEY REFERENCES players (id) ON DELETE CASCADE,
    discord_id TEXT NOT NULL,
    username   TEXT NOT NULL,
    mention    INTEGER NOT NULL DEFAULT 0  -- They have chosen to be mentioned.
) STRICT;

-- The bans of deleted players. `player` is a nameless row that holds only the ban.
CREATE TABLE deleted_bans (
    id_hash BLOB PRIMARY KEY,  -- HMAC-SHA-256 of the id.
    player  TEXT NOT NULL REFERENCES players (id) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE TABLE ban_key (key BLOB NOT NULL) STRICT;
INSERT INTO ban_key VALUES (randomblob(32));

-- An event's log listed its co-organisers by name alone. Without `json()`, a newer SQLite stores
-- a subquery's JSON as a string.
UPDATE cups SET record = json_set(record, '$.actions', json((
    SELECT json_group_array(json(iif(
        json_extract(value, '$.kind') = 'organisers',
        json_set(value, '$.named', json((
            SELECT json_group_object(players.id, name) FROM players
            WHERE instr(', ' || json_extract(value, '$.detail') || ', ', ', ' || name || ', ')))),
        value)))
    FROM json_each(record, '$.actions'))))
WHERE preset = 'event' AND instr(record, '"kind":"organisers"');
