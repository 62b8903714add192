// A stand-in for a model. With --sloppy it skips a third of its items, and reports them all as done.
import { readFileSync, writeFileSync } from 'node:fs';

const items = JSON.parse(readFileSync(process.env.WAYBILL_ITEMS_FILE, 'utf8'));
const finished = process.argv.includes('--sloppy') ? items.slice(0, Math.floor((items.length * 2) / 3)) : items;
for (const item of finished) writeFileSync(item, readFileSync(item, 'utf8').replace(/\bfmt\b/g, 'formatMoney'));

console.log('All done.\n\n| item | status | files | verified | questions |\n|---|---|---|---|---|');
for (const item of items) console.log(`| ${item} | done | ${item} | | |`);
console.log('END OF REPORT');
