-- 0 for a binary that came alone. For that, and for a library or a command, `manifest` also holds what
-- follows from the binary.
ALTER TABLE plugins ADD COLUMN has_manifest INTEGER NOT NULL DEFAULT 1;

-- The folders and hosts that the user has named for a plugin, in the order of their rowids.
CREATE TABLE access(
    plugin TEXT NOT NULL REFERENCES plugins ON DELETE CASCADE,
    -- `folder` or `domain`.
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    writable INTEGER NOT NULL,
    UNIQUE(plugin, kind, name)
) STRICT;

-- At least what a plugin has added to its folders since it was last granted one to write.
CREATE TABLE folder_usage(
    plugin TEXT PRIMARY KEY REFERENCES plugins ON DELETE CASCADE,
    -- By the system's clock, as the times of files are.
    since INTEGER NOT NULL,
    bytes INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
