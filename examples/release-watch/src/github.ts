// Reads a repository's releases from GitHub's REST API.

import { PluginError, settings } from "chattree-sdk";
import { z } from "zod";

const Release = z.object({
  tag_name: z.string(),
  name: z.string().nullish(),
  html_url: z.string(),
  draft: z.boolean(),
  prerelease: z.boolean(),
});

export type Release = z.infer<typeof Release>;

/** The latest published releases, oldest first. */
export async function releasesOf(repository: string): Promise<Release[]> {
  const token = settings.get<string>("token");
  const response = await fetch(`https://api.github.com/repos/${repository}/releases?per_page=10`, {
    headers: {
      Accept: "application/vnd.github+json",
      ...(token ? { Authorization: `Bearer ${token}` } : {}),
    },
    signal: AbortSignal.timeout(10_000),
  });
  if (response.status === 404) {
    throw new PluginError(
      `GitHub has no ${repository}; if it is private, set a token.`,
      "not-found",
    );
  }
  if (!response.ok) throw new PluginError(`GitHub answered ${response.status} for ${repository}.`);
  const releases = z.array(Release).parse(await response.json());
  return releases.filter((release) => !release.draft).reverse();
}
