// Form fields for a tool's JSON Schema, and the arguments that they hold.

import { parseJson } from "../api.js";
import { spelled } from "../format.js";
import { html, nothing } from "../lit.js";

/**
 * A plugin wrote it, so any keyword may have any type.
 * @typedef {Record<string, any>} Schema
 */

/**
 * `read` gives undefined for a field that was left empty.
 * @typedef {{ template: unknown, read: (values: FormData) => unknown }} Field
 */

/** Below this, an object is typed as JSON. */
const MAX_DEPTH = 2;

/**
 * @param {Schema} schema Of an object, and flat, as `/v1/tools?for=model` gives it.
 * @returns {Field}
 */
export function formFor(schema) {
  const { template, read } = members(schema, "field", 0, true);
  return { template, read: (values) => read(values) ?? {} };
}

/**
 * @param {Schema} schema
 * @param {string} prefix Starts each field's name. A plugin's key could hide a property of the form.
 * @param {number} depth
 * @param {boolean} isRequired
 * @returns {Field}
 */
function members(schema, prefix, depth, isRequired) {
  const required = new Set(isRequired && Array.isArray(schema.required) ? schema.required : []);
  const fields = Object.entries(schema.properties ?? {}).map(([key, inner], at) => ({
    key,
    ...field(key, withoutNull(Object(inner)), `${prefix}-${at}`, depth, required.has(key)),
  }));
  return {
    template: fields.map((it) => it.template),
    read(values) {
      const given = fields
        .map(({ key, read }) => [key, read(values)])
        .filter(([, it]) => it !== undefined);
      return given.length > 0 || isRequired ? Object.fromEntries(given) : undefined;
    },
  };
}

/**
 * SDKs write an optional value as "this or null", and an empty field stands for the null.
 * @param {Schema} schema
 * @returns {Schema}
 */
function withoutNull(schema) {
  const branches = [schema.anyOf ?? schema.oneOf ?? []].flat().filter((it) => it?.type !== "null");
  const merged = branches.length === 1 ? { ...branches[0], ...schema } : { ...schema };
  if (branches.length > 1 && branches.every((it) => it?.const !== undefined)) {
    merged.enum = branches.map((it) => it.const);
  }
  const types = [merged.type].flat().filter((it) => it !== "null");
  return { ...merged, type: types.length === 1 ? types[0] : undefined };
}

/**
 * @param {string} key
 * @param {Schema} schema
 * @param {string} name
 * @param {number} depth
 * @param {boolean} isRequired
 * @returns {Field}
 */
function field(key, schema, name, depth, isRequired) {
  const about =
    typeof schema.description === "string"
      ? html`<span class="hint" dir="auto">${schema.description}</span>`
      : nothing;
  const label = html`<span
    >${key}${isRequired ? nothing : html` <span class="hint">optional</span>`}</span
  >`;
  if (
    schema.type === "object" &&
    Object.keys(schema.properties ?? {}).length > 0 &&
    depth < MAX_DEPTH
  ) {
    const { template, read } = members(schema, name, depth + 1, isRequired);
    return {
      template: html`<fieldset class="nested stack">
        <legend>${label}</legend>
        ${about}${template}
      </fieldset>`,
      read,
    };
  }
  const { template, parse } = control(schema, name, isRequired);
  return {
    template: html`<label class="field">${label}${about}${template}</label>`,
    read(values) {
      const text = String(values.get(name));
      try {
        return text || (isRequired && schema.type === "string") ? parse(text) : undefined;
      } catch (cause) {
        throw new Error(`the field “${key}” is not JSON; write it as in ${example(schema)}`, {
          cause,
        });
      }
    },
  };
}

/**
 * @param {Schema} schema
 * @param {string} name
 * @param {boolean} isRequired
 * @returns {{ template: unknown, parse: (text: string) => unknown }}
 */
function control(schema, name, isRequired) {
  const choices = schema.type === "boolean" ? [true, false] : schema.enum;
  const fallback = schema.default == null ? "" : spelled(schema.default);
  if (Array.isArray(choices)) {
    return {
      template: html`<select name=${name} ?required=${isRequired}>
        <option value="">${isRequired ? "Choose…" : fallback && `(${fallback})`}</option>
        ${choices.map((it, at) => (it === null ? nothing : html`<option value=${at}>${spelled(it)}</option>`))}
      </select>`,
      parse: (text) => choices[Number(text)],
    };
  }
  if (schema.type === "integer" || schema.type === "number") {
    const bound = (/** @type {unknown} */ it) => (typeof it === "number" ? it : nothing);
    return {
      template: html`<input
        type="number"
        name=${name}
        ?required=${isRequired}
        placeholder=${fallback}
        step=${schema.type === "integer" ? 1 : "any"}
        min=${bound(schema.minimum)}
        max=${bound(schema.maximum)}
      />`,
      // A long integer keeps its digits, and `.5` or `007` is a number though it is no JSON.
      parse: (text) => (/^-?[1-9]\d*$/.test(text) ? parseJson(text) : Number(text)),
    };
  }
  const isText = schema.type === "string";
  return {
    template: html`<textarea
      name=${name}
      rows="1"
      dir="auto"
      spellcheck="false"
      ?required=${isRequired && !isText}
      placeholder=${fallback || (isText ? "" : `JSON, as in ${example(schema)}`)}
    ></textarea>`,
    parse: isText ? String : parseJson,
  };
}

/** @param {Schema} schema */
function example({ type, items }) {
  if (type === "array")
    return ["integer", "number"].includes(items?.type) ? "[1, 2]" : '["a", "b"]';
  return type === "object" ? '{"key": "value"}' : '"text" or 5';
}
