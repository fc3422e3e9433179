-- The tools that a model may call without the user being asked, by their ids.
CREATE TABLE allowed_tools(
    plugin TEXT NOT NULL REFERENCES plugins ON DELETE CASCADE,
    tool TEXT NOT NULL,
    PRIMARY KEY(plugin, tool)
) STRICT, WITHOUT ROWID;

CREATE TABLE token_accounts(
    -- A plugin's id, or `assistant`.
    spender TEXT PRIMARY KEY,
    -- Tokens a day, if the user has set that.
    budget INTEGER,
    -- The date, in the user's time zone, that `used` counts.
    day TEXT NOT NULL DEFAULT '',
    used INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX repeated_decisions ON audit(plugin, action, detail)
    WHERE action IN ('granted-once', 'refused');
