-- Each changes with the plugin's rows of that kind, and so tells whether a copy of them is current.
ALTER TABLE owners ADD COLUMN storage_revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE owners ADD COLUMN settings_revision INTEGER NOT NULL DEFAULT 0;

-- The latest changes to plugins and their grants, so that a process reads only those plugins again.
CREATE TABLE registry_changes(
    generation INTEGER PRIMARY KEY,
    plugin TEXT NOT NULL
) STRICT;

CREATE INDEX deliveries_by_time ON deliveries(due);
-- When a task's next run was worked out. One from the future shows that the clock was ahead.
CREATE INDEX tasks_by_planning ON tasks(coalesce(last_run, created));
