// Watches repositories on GitHub, and tells you of their new releases.

import { Card, PluginError, database, onInstall, scheduler, task, tool } from "chattree-sdk";
import { z } from "zod";

import { type Release, releasesOf } from "./github";

const HOUR_MS = 3_600_000;

const repository = z
  .string()
  .regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/)
  .describe("As OWNER/NAME, such as bytecodealliance/wasmtime");

onInstall(() => {
  database.execute(`
    CREATE TABLE watched (repository TEXT PRIMARY KEY COLLATE NOCASE, prereleases INTEGER NOT NULL);
    CREATE TABLE releases (
      repository TEXT NOT NULL COLLATE NOCASE, tag TEXT NOT NULL, url TEXT NOT NULL,
      UNIQUE (repository, tag)
    );
  `);
});

tool(
  "releases",
  z.object({}).describe("Shows the latest release of each watched repository."),
  () => {
    const rows = database.query<{ repository: string; tag: string | null }>(`
    SELECT repository, (SELECT tag FROM releases r WHERE r.repository = w.repository ORDER BY rowid DESC) AS tag
    FROM watched w ORDER BY repository
  `);
    if (rows.length === 0) return "Nothing is watched yet. Try `/watch OWNER/NAME`.";
    const latest = rows.map((row) => [row.repository, row.tag ?? "none yet"]);
    return new Card("Latest releases").keyValues(Object.fromEntries(latest));
  },
);

const Watch = z
  .object({ repository, prereleases: z.boolean().default(false).describe("Also tell of these") })
  .describe("Watches a repository on GitHub for new releases.");

tool("watch", Watch, async ({ repository, prereleases }) => {
  const known = await releasesOf(repository);
  database.execute("INSERT OR REPLACE INTO watched VALUES (?, ?)", [repository, prereleases]);
  // What is out already is no news.
  keepNew(repository, known, prereleases);
  scheduler.schedule(check, { everyMs: 6 * HOUR_MS, id: "check" });
  return `Watching ${repository}.`;
});

tool(
  "unwatch",
  z.object({ repository }).describe("Stops watching a repository."),
  ({ repository }) => {
    const [removed] = database.transaction([
      ["DELETE FROM watched WHERE repository = ?", [repository]],
      ["DELETE FROM releases WHERE repository = ?", [repository]],
    ]);
    if (removed.changes === 0) throw new PluginError(`${repository} is not watched.`, "not-found");
    if (database.query("SELECT 1 FROM watched LIMIT 1").length === 0) scheduler.cancel("check");
    return `No longer watching ${repository}.`;
  },
);

const check = task("check", z.object({}), async () => {
  const news: (Release & { repository: string })[] = [];
  const watched = database.query<{ repository: string; prereleases: number }>(
    "SELECT * FROM watched",
  );
  for (const { repository, prereleases } of watched) {
    const releases = await releasesOf(repository).catch(skip);
    news.push(
      ...keepNew(repository, releases, prereleases === 1).map((it) => ({ ...it, repository })),
    );
  }
  if (news.length === 0) return;
  return new Card("New releases", { status: String(news.length), statusStyle: "success" })
    .items(news.map((it) => ({ title: `${it.repository} ${it.tag_name}`, subtitle: it.name })))
    .buttons(...news.map((it) => ({ label: it.tag_name, url: it.html_url })));
});

/** One repository that is gone must not hide the news of the others. */
function skip(error: unknown): Release[] {
  if (!(error instanceof PluginError) || error.code === "permission-denied") throw error;
  console.warn(error.message);
  return [];
}

/** Stores the wanted releases, and gives those that were not known. */
function keepNew(repository: string, releases: Release[], prereleases: boolean): Release[] {
  const wanted = releases.filter((release) => prereleases || !release.prerelease);
  const done = database.transaction(
    wanted.map((it) => [
      "INSERT OR IGNORE INTO releases VALUES (?, ?, ?)",
      [repository, it.tag_name, it.html_url],
    ]),
  );
  return wanted.filter((_, index) => done[index].changes > 0);
}
