// How the author's modules are found and translated. The build and the sandbox both use this, so an
// edit behaves as it will once it is built.

import { transform } from "sucrase";

/**
 * Makes the body of a CommonJS module. Each line keeps its number, so errors need no source map.
 *
 * @param {string} path
 * @param {string} source
 * @returns {string}
 */
export function translate(path, source) {
  if (path.endsWith(".json")) return `module.exports = JSON.parse(${JSON.stringify(source)});`;
  /** @type {import("sucrase").Transform[]} */
  const transforms = path.endsWith("ts") ? ["typescript", "imports"] : ["imports"];
  try {
    const { code } = transform(source, { transforms, disableESTransforms: true });
    // Sucrase calls imported functions through `call`, which some lack, such as ArkType's `type`.
    return code.replace(/\b(_\w+\.[\w$]+)\.call\(void 0, /g, "$1(");
  } catch (error) {
    const { message, loc } = /** @type {Error & { loc?: { line: number } }} */ (error);
    throw new SyntaxError(`${path}:${loc?.line ?? 1}: ${message.replace(/ \(\d+:\d+\)$/, "")}`);
  }
}

/**
 * The path of the file that an import names, or else the name of its package.
 *
 * @param {string} specifier
 * @param {string} importer
 * @param {(path: string) => boolean} exists
 * @returns {string}
 */
export function resolve(specifier, importer, exists) {
  if (!specifier.startsWith(".")) return specifier;
  const parts = importer.split("/").slice(0, -1);
  for (const part of specifier.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  const path = parts.join("/");
  const completed = [".ts", ".js", ".mts", ".mjs", "/index.ts", "/index.js"].map((it) => path + it);
  return [path.replace(/js$/, "ts"), path, ...completed].find(exists) ?? path;
}
