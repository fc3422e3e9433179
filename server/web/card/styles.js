// Style sheets as objects, which a strict content security policy lets through.

/** @param {TemplateStringsArray} text */
function css([text]) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(text);
  return sheet;
}

/** The colours, buttons, badges and Markdown that a card shares with the page of the console. */
const sharedStyles = css`
  :host,
  :root {
    --_background: var(--chattree-background, light-dark(#ffffff, #1d2124));
    --_subtle: var(--chattree-subtle, light-dark(#f1f4f2, #292e32));
    --_text: var(--chattree-text, light-dark(#1b2220, #e8ecea));
    --_muted: var(--chattree-muted, light-dark(#56615d, #a6b1ac));
    --_border: var(--chattree-border, light-dark(#dce1de, #383f44));
    --_accent: var(--chattree-accent, light-dark(#14684e, #72d1ab));
    --_on-accent: var(--chattree-on-accent, light-dark(#ffffff, #0b1f18));
    --_info: var(--chattree-info, light-dark(#1a5aa8, #8dbdf6));
    --_success: var(--chattree-success, light-dark(#1a6a34, #84d69a));
    --_warning: var(--chattree-warning, light-dark(#834e00, #f0bd66));
    --_error: var(--chattree-error, light-dark(#ad221b, #f8a099));
    --_radius: var(--chattree-radius, 12px);
    --_mono: var(--chattree-mono-font, ui-monospace, "SF Mono", Menlo, Consolas, monospace);
  }
  * {
    box-sizing: border-box;
  }
  [hidden] {
    display: none !important;
  }
  :focus-visible {
    outline: 2px solid var(--_accent);
    outline-offset: 2px;
  }
  a[href] {
    color: var(--_accent);
  }
  code,
  pre {
    font-family: var(--_mono);
    font-size: 0.875em;
  }
  pre {
    margin: 0;
    padding: 0.65em 0.85em;
    border-radius: calc(var(--_radius) * 0.66);
    background: var(--_subtle);
    white-space: pre-wrap;
  }
  .muted {
    color: var(--_muted);
  }
  .icon {
    flex: none;
    width: 1.2em;
    height: 1.2em;
    line-height: 1.2;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.8;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .row {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0.5em;
  }

  .button {
    display: inline-flex;
    align-items: center;
    justify-content: center;
    gap: 0.45em;
    min-height: 2.45em;
    max-width: 100%;
    padding: 0.3em 0.95em;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.66);
    background: var(--_background);
    color: var(--_text);
    font: inherit;
    font-size: 0.93em;
    font-weight: 550;
    cursor: pointer;
  }
  .button:hover {
    filter: brightness(0.96);
  }
  .button:is(:disabled, [aria-disabled="true"]) {
    opacity: 0.55;
    cursor: default;
  }
  .button[data-tone="primary"] {
    border-color: transparent;
    background: var(--_accent);
    color: var(--_on-accent);
  }
  .button[data-tone="danger"] {
    border-color: color-mix(in srgb, var(--_error) 45%, transparent);
    color: var(--_error);
  }

  [data-tone="primary"],
  [data-tone="accent"] {
    --_tone: var(--_accent);
  }
  [data-tone="info"] {
    --_tone: var(--_info);
  }
  [data-tone="success"] {
    --_tone: var(--_success);
  }
  [data-tone="warning"] {
    --_tone: var(--_warning);
  }
  [data-tone="error"] {
    --_tone: var(--_error);
  }
  .badge {
    display: inline-flex;
    align-items: center;
    gap: 0.3em;
    max-width: 100%;
    padding: 0.1em 0.65em;
    border: 1px solid transparent;
    border-radius: 1em;
    background: color-mix(in srgb, var(--_tone, var(--_muted)) 12%, var(--_background));
    color: var(--_tone, var(--_muted));
    font-size: 0.82em;
    font-weight: 550;
  }
  :is(.badge, .button)[data-tone="white"] {
    border-color: var(--_border);
    background: #fff;
    color: #1b2220;
  }
  :is(.badge, .button)[data-tone="mono"] {
    border-color: transparent;
    background: var(--_text);
    color: var(--_background);
  }

  .markdown > *,
  .markdown :is(li, blockquote) > * {
    margin-block: 0;
  }
  .markdown > * + *,
  .markdown blockquote > * + * {
    margin-top: 0.65em;
  }
  .markdown :is(h1, h2, h3, h4, h5, h6) {
    font-size: 1em;
  }
  .markdown :is(h1, h2) {
    font-size: 1.12em;
  }
  .markdown :is(ul, ol) {
    padding-inline-start: 1.5em;
  }
  .markdown :not(pre) > code {
    padding: 0.1em 0.35em;
    border-radius: 0.3em;
    background: var(--_subtle);
  }
  .markdown pre > code {
    font-size: 1em;
  }
  .markdown blockquote {
    margin-inline: 0;
    padding-inline-start: 0.9em;
    border-inline-start: 3px solid var(--_border);
    color: var(--_muted);
  }
  .markdown hr {
    border: 0;
    border-top: 1px solid var(--_border);
  }
  .markdown img {
    max-width: 100%;
  }
  .markdown table {
    display: block;
    overflow-x: auto;
    border-collapse: collapse;
    overflow-wrap: normal;
  }
  .markdown :is(th, td) {
    padding: 0.3em 0.75em;
    border: 1px solid var(--_border);
  }
`;

const cardStyles = css`
  :host {
    display: block;
    font-family: var(--chattree-font, inherit);
    line-height: 1.5;
  }
  :host([hidden]) {
    display: none;
  }
  :host([theme="light"]) {
    color-scheme: light;
  }
  :host([theme="dark"]) {
    color-scheme: dark;
  }
  .card {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.85em;
    padding: 1em 1.1em;
    overflow: clip;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_background);
    color: var(--_text);
    overflow-wrap: anywhere;
  }
  p,
  dl,
  dd {
    margin: 0;
  }
  .plain,
  dd {
    white-space: pre-wrap;
  }
  .header > .icon {
    box-sizing: content-box;
    padding: 0.55em;
    border-radius: calc(var(--_radius) * 0.66);
    background: color-mix(in srgb, var(--_accent) 12%, var(--_background));
    color: var(--_accent);
  }
  .header {
    column-gap: 0.75em;
  }
  .titles {
    flex: 1 1 8em;
  }
  .title {
    font-size: 1.08em;
    font-weight: 650;
    line-height: 1.35;
  }
  .strong {
    font-weight: 600;
  }
  .caption {
    color: var(--_muted);
    font-size: 0.9em;
  }
  .divider {
    margin: 0;
    border: 0;
    border-top: 1px solid var(--_border);
  }
  dl {
    display: grid;
    grid-template-columns: fit-content(45%) minmax(0, 1fr);
    gap: 0.35em 1.5em;
  }
  .items {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  .items > li + li {
    margin-top: 0.5em;
    padding-top: 0.5em;
    border-top: 1px solid var(--_subtle);
  }
  .progress > .row {
    justify-content: space-between;
  }
  .track {
    height: 0.45em;
    margin-top: 0.35em;
    overflow: hidden;
    border-radius: 1em;
    background: var(--_border);
  }
  .track > div {
    height: 100%;
    background: var(--_accent);
    forced-color-adjust: none;
  }
  .confirm {
    display: grid;
    gap: 0.6em;
    padding: 0.85em;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.66);
  }
  .status:empty {
    position: absolute;
  }
`;

export { cardStyles, sharedStyles };
