-- Webhooks not yet delivered: a row for each event and address.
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
CREATE INDEX webhooks_by_time ON webhooks (url, due_at);
CREATE INDEX webhooks_by_subject ON webhooks (subject) WHERE subject IS NOT NULL;
