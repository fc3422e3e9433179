// Evaluates the author's modules: in the build, and again in a call if they have been edited since.

import * as builtIn from "built-in:project";
import * as edits from "chattree:plugin/edits@1.1.0";

import { registry, resetRegistry } from "../src/registry";
import { resolve, translate } from "./sources.js";

type Require = (specifier: string) => unknown;
type Body = (exports: object, require: Require, module: { exports: object }) => void;

/** Ends the path under which the host hands a translation back. */
const TRANSLATED = ".translated";

/** What this instance has had to translate, for `catalog.describe`. */
export const translated: Record<string, string> = {};

let hasLookedForEdits = false;

export function loadBuiltIn(): void {
  load(new Map(Array.from(builtIn.modules, ([path, { source }]) => [path, source])));
}

export function loadEdits(): void {
  if (hasLookedForEdits) return;
  const files = edits.get();
  if (files) load(new Map(files.map((it) => [it.path, new TextDecoder().decode(it.content)])));
  hasLookedForEdits = true;
}

function load(files: Map<string, string>): void {
  const loaded = new Map<string, { exports: object }>();
  const requireFrom =
    (importer: string): Require =>
    (specifier) => {
      const path = resolve(specifier, importer, (it) => files.has(it) || builtIn.packages.has(it));
      if (!files.has(path)) return builtInPackage(path, importer);
      let module = loaded.get(path);
      if (!module) {
        loaded.set(path, (module = { exports: {} }));
        compile(path, files)(module.exports, requireFrom(path), module);
      }
      return module.exports;
    };
  resetRegistry();
  requireFrom("")("./src/index");
  registry.isLoading = false;
}

function builtInPackage(name: string, importer: string): object {
  const found = builtIn.packages.get(name);
  if (!found) {
    const remedy = "if its name is right and it is installed, run `chattree build`";
    throw new Error(`${importer} imports ${name}, which is not in the plugin; ${remedy}`);
  }
  return { __esModule: true, ...found };
}

function compile(path: string, files: Map<string, string>): Body {
  const [source, built] = [files.get(path) ?? "", builtIn.modules.get(path)];
  let code = built?.source === source ? built.code : files.get(path + TRANSLATED);
  code ??= translated[path + TRANSLATED] = translate(path, source);
  // The engine has no tables for `\p`.
  for (const [written, rewritten] of builtIn.expressions) {
    code = code.replaceAll(written, () => String(rewritten));
  }
  try {
    return (0, eval)(
      `(function (exports, require, module) {${code}\n})\n//# sourceURL=${encodeURI(path)}`,
    );
  } catch (error) {
    const { message, lineNumber } = error as Error & { lineNumber: number };
    const remedy = message.includes("property name in regular") ? "; run `chattree build`" : "";
    throw new SyntaxError(`${path}:${lineNumber}: ${message}${remedy}`);
  }
}
