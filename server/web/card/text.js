// Checks of a plugin's text, for where more is done with it than showing it.

/** Apart from line breaks, tabs, and the selector that makes a symbol an emoji. */
const INVISIBLE =
  /(?![\n\t]|(?<=\p{Extended_Pictographic})\uFE0F)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/**
 * None unless `text` is a whole http or https address.
 * @param {string} text
 */
function webAddress(text) {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

/**
 * Spells out the characters that could hide or reorder text which the user is asked to agree to.
 * @param {string} text
 */
function revealed(text) {
  const spell = (/** @type {string} */ it) => `\\u{${it.codePointAt(0)?.toString(16)}}`;
  return text.replace(INVISIBLE, spell);
}

export { revealed, webAddress };
