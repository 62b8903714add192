// Vitest rewrites every `import()` in the files that it loads. This one is required, so Node itself does the work.
module.exports = (url) => import(url);
