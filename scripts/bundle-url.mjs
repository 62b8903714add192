// Stands in for `import.meta.url` in a CommonJS bundle. Marked pure, so that bundles which never ask don't pay for it.
export const bundleUrl = /* @__PURE__ */ (() => require('node:url').pathToFileURL(__filename).href)();
