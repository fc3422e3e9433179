import typescript from "typescript-eslint";

export default [{ ignores: ["bindings", "chattree-sdk"] }, ...typescript.configs.recommended];
