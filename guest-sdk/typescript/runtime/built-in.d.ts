/** What `rolldown.config.js` finds in the project. */
declare module "built-in:project" {
  /** The author's modules that the entry leads to, by their paths, each with its translation. */
  export const modules: Map<string, { source: string; code: string }>;
  /** All else that those import, by its name, or by its path from the project's folder. */
  export const packages: Map<string, object>;
  /** Regular expressions with `\p`, as they are written and as the build has rewritten them. */
  export const expressions: Map<string, RegExp>;
}
