// zod would write and compile a parser for a schema at its first use, which is in every call. Checking one
// value without that takes far less. This is zod's own way to be configured before it loads.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
