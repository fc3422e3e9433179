// How `chattree build` bundles src/ and its npm packages. The host supplies the `chattree:` modules.
export default { external: [/^chattree:/] };
