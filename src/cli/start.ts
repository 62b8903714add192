#!/usr/bin/env node
// The `waybill` command. Starting up is most of a plain `verify` or `status`, so those are answered before the rest is loaded.
import { createRequire } from 'node:module';
import type * as Shortcut from './verify/launch.js';

const [command, ...args] = process.argv.slice(2);
const shortcut = (): typeof Shortcut => createRequire(import.meta.url)(`./${command}-launch.cjs`);
const isAnswered = (command === 'verify' || command === 'status') && (await shortcut().launch(args));
if (!isAnswered) await (await import('./main.js')).main();
