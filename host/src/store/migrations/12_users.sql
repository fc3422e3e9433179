-- Set for a plugin that every user of this home's server has. The number is random, and is replaced when
-- the plugin is replaced by one that inherits no grants.
ALTER TABLE plugins ADD COLUMN shared_as INTEGER;
-- In a user's home: the `shared_as` of the server's plugin that this row follows. Such a plugin has no row
-- in `binaries`. An export has the binary, and 0 here.
ALTER TABLE plugins ADD COLUMN borrowed INTEGER;
-- It is disabled only because the server's plugin is.
ALTER TABLE plugins ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;

-- The id of the conversation in which the task was scheduled.
ALTER TABLE tasks ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE outcomes ADD COLUMN session TEXT NOT NULL DEFAULT '';

-- The latest events that a listener can ask for again. Ids leave no gaps, so a gap is what has been lost.
CREATE TABLE events(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- `outcome`, `reminder`, `notification` or `withdrawal`.
    kind TEXT NOT NULL,
    outcome INTEGER REFERENCES outcomes ON DELETE CASCADE,
    plugin TEXT REFERENCES owners ON DELETE CASCADE,
    -- The id of the reminder or the notification.
    item ANY,
    title TEXT,
    body TEXT
) STRICT;
CREATE INDEX events_by_outcome ON events(outcome);

CREATE TABLE users(
    id TEXT PRIMARY KEY,
    -- The name of their home, which is random.
    folder TEXT NOT NULL UNIQUE,
    created INTEGER NOT NULL,
    -- The key of their secrets, masked with the server's.
    masked_key BLOB NOT NULL,
    -- These four are null where the server's own apply.
    time_zone TEXT,
    calls INTEGER,
    disk_bytes INTEGER,
    daily_tokens INTEGER,
    -- When their closed home next has work.
    wake_at INTEGER,
    -- Set before their home is used, so that a killed server knows whose `wake_at` it has not written.
    is_open INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX users_by_wake ON users(wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE user_tokens(
    -- SHA-256 of the token.
    digest BLOB PRIMARY KEY,
    id TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name TEXT NOT NULL,
    created INTEGER NOT NULL,
    expires INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX user_tokens_by_user ON user_tokens(user, created);

-- Folders beside the users' homes that belong to nobody, until they have been deleted.
CREATE TABLE abandoned_folders(name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
