#!/usr/bin/env node
// The `waybill` command. Starting up is most of a plain `verify`, so that one is answered before the rest is loaded.
import { createRequire } from 'node:module';
import type * as Shortcut from './verify/launch.js';

const [command, ...args] = process.argv.slice(2);
const shortcut = (): typeof Shortcut => createRequire(import.meta.url)('./verify-launch.cjs');
if (command !== 'verify' || !(await shortcut().launch(args))) await (await import('./main.js')).main();
