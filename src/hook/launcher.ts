// The program that hosts run: `node waybill-hook.cjs HOST EVENT`. Most events are ordinary prompts, which load nothing more.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONTROLLER } from '../hosts/controller.js';
import { withCachedBundle } from '../system/cached-bundle.js';
import { waybillHome } from '../system/home.js';
import type * as main from './main.js';
import { needsAttention } from './needs-attention.js';

const [host = '', event] = process.argv.slice(2);
const input = readFileSync(0, 'utf8');

if (needsAttention(event, input, process.env)) {
  // Each event runs other functions, so each has its own cache.
  const cache = { home: waybillHome(), name: `${host}.${event}` };
  const bundle = event === CONTROLLER ? 'hook.controller.cjs' : 'hook.main.cjs';
  withCachedBundle(join(__dirname, bundle), cache, async ({ runHook }: typeof main) =>
    writeFileSync(1, await runHook({ host, event, input, env: process.env })),
  ).catch((error) => {
    // Hosts show the stderr of a hook that exits 1.
    writeFileSync(2, `Waybill could not start: ${error.message}\nRun \`waybill doctor\`.\n`);
    process.exitCode = 1;
  });
}
