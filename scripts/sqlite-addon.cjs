// Stands in for @photostructure/sqlite in the hook. Finding and compiling that package's wrapper takes a quarter of a bare
// Node start, and the ledger uses only what the addon itself exports. This loads the addon as the wrapper does.
const { existsSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');

const NAME = '@photostructure/sqlite';
const folder = createRequire(__filename)
  .resolve.paths(NAME)
  .map((modules) => join(modules, NAME))
  .find(existsSync);
if (!folder) throw new Error(`${NAME} is not installed`);

module.exports = require('node-gyp-build/node-gyp-build.js')(folder);
