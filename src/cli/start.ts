#!/usr/bin/env node
// The `waybill` command. Where starting up is much of a command's time, it is answered before the rest is loaded.
import { createRequire } from 'node:module';
import type * as Shortcuts from './shortcuts.js';

const [command = '', ...args] = process.argv.slice(2);
const { shortcuts }: typeof Shortcuts = createRequire(import.meta.url)('./shortcuts.cjs');
if (!(await shortcuts.get(command)?.(args))) await (await import('./main.js')).main();
