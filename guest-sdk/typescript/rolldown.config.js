// How `chattree build` bundles a plugin. Packages are bundled as usual. The author's own modules go in
// as text, which `runtime/modules.ts` evaluates, so that edited ones can take their place.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { resolve as absolute } from "node:path";
import process from "node:process";

import { resolve, translate } from "./runtime/sources.js";

const PROJECT = "built-in:project";
// `chattree build` shows only what is between two of these.
const REPORT_MARK = "--- chattree ---";

/** @param {string} path */
const isFile = (path) => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/**
 * Whether `chattree` hands this file over after an edit. Any other is bundled, as a package is.
 *
 * @param {string} path
 */
const isInterpreted = (path) =>
  /^src\/.*\.(m?[jt]s|json)$/.test(path) && isFile(path) && realpathSync(path) === absolute(path);

/**
 * @param {unknown} node
 * @returns {Generator<import("rolldown/utils").ESTree.Node>}
 */
function* walk(node) {
  if (typeof node !== "object" || node === null) return;
  if ("type" in node) yield /** @type {import("rolldown/utils").ESTree.Node} */ (node);
  for (const child of Object.values(node)) yield* walk(child);
}

/**
 * The text of the module that `runtime/built-in.d.ts` describes.
 *
 * @param {import("rolldown").PluginContext} context
 * @returns {Promise<string>}
 */
async function describeProject(context) {
  const [modules, packages, expressions] = [new Map(), new Map(), new Set()];
  const paths = new Set([resolve("./src/index", "", isFile)]);
  for (const path of paths) {
    const source = new TextDecoder().decode(readFileSync(path));
    const code = translate(path, source);
    modules.set(path, { source, code });
    for (const node of walk(context.parse(code))) {
      if (node.type === "Literal" && "regex" in node && /\\p\{/i.test(node.regex.pattern)) {
        expressions.add(node.raw);
      }
      if (node.type !== "CallExpression" || node.callee.type !== "Identifier") continue;
      const [first] = node.arguments;
      if (node.callee.name !== "require" || first?.type !== "Literal") continue;
      const specifier = String(first.value);
      const name = resolve(specifier, path, isFile);
      if (specifier.startsWith(".") && isInterpreted(name)) {
        paths.add(name);
        continue;
      }
      const found = await context.resolve(specifier, absolute(path));
      if (!found) {
        const remedy = specifier.startsWith(".") ? "correct its path" : "add it with `npm install`";
        throw new Error(`${path} imports ${specifier}, which is not there; ${remedy}`);
      }
      packages.set(name, found.id);
    }
  }
  const quoted = JSON.stringify;
  return [
    ...Array.from(packages.values(), (id, at) => `import * as package${at} from ${quoted(id)};`),
    `export const modules = new Map(${quoted([...modules])});`,
    `export const packages = new Map([${Array.from(packages.keys(), (name, at) => `[${quoted(name)}, package${at}]`)}]);`,
    `export const expressions = new Map([${Array.from(expressions, (it) => `[${quoted(it)}, ${it}]`)}]);`,
  ].join("\n");
}

/** @type {import("rolldown").Plugin} */
const project = {
  name: "chattree-project",
  resolveId: (id) => (id === PROJECT ? absolute("src/built-in-project.js") : null),
  async load(id) {
    if (id !== absolute("src/built-in-project.js")) return null;
    try {
      return await describeProject(this);
    } catch (error) {
      console.error([REPORT_MARK, /** @type {Error} */ (error).message, REPORT_MARK].join("\n"));
      return process.exit(1);
    }
  },
};

export default {
  external: [/^chattree:/],
  plugins: [project],
  // The engine has the web's APIs, so a package's build for browsers is the one that fits.
  resolve: {
    aliasFields: [["browser"]],
    conditionNames: ["browser", "import", "default"],
    mainFields: ["browser", "module", "main"],
  },
  // The engine keeps the bundle's text in the plugin's memory.
  output: { comments: false, minify: { compress: false, mangle: false } },
};
