CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY,
    -- Times are milliseconds since 1970.
    created INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    ttl_minutes REAL NOT NULL,
    -- Kept here so that no call has to count a long list.
    premise_count INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS premises (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    -- As it was sent, and as it prints once parsed.
    text TEXT NOT NULL,
    printed TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS premises_by_session ON premises (session);

-- Which premises use a predicate or a function, to check a new premise against only those.
CREATE TABLE IF NOT EXISTS names (
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    premise INTEGER NOT NULL REFERENCES premises ON DELETE CASCADE,
    PRIMARY KEY (session, name, premise)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS names_by_premise ON names (premise);

-- The replies to recent writes, for a client that sends one again.
CREATE TABLE IF NOT EXISTS replies (
    request TEXT PRIMARY KEY,
    expires INTEGER NOT NULL,
    reply BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS replies_by_age ON replies (expires);

PRAGMA user_version = 1;
