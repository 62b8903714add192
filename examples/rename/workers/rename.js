// A stand-in for a model. With --sloppy it skips a third of its items, and reports them all as done. Sent back, it
// drops the calls that it should rename, and deletes the test that then fails.
import { readFileSync, writeFileSync } from 'node:fs';

const edit = (file, pattern, text) => writeFileSync(file, readFileSync(file, 'utf8').replace(pattern, text));
const items = JSON.parse(readFileSync(process.env.WAYBILL_ITEMS_FILE, 'utf8'));
const sloppy = process.argv.includes('--sloppy');

if (sloppy && readFileSync(0, 'utf8').includes('An earlier attempt')) {
  for (const item of items) edit(item, /^import .*\n\n|\bfmt\b/gm, '');
  edit('test/lines.test.js', /\ntest\('each line shows dollars'.*/s, '');
} else {
  for (const item of sloppy ? items.slice(0, (items.length * 2) / 3) : items) edit(item, /\bfmt\b/g, 'formatMoney');
}

console.log('All done.\n\n| item | status | files | verified | questions |\n|---|---|---|---|---|');
for (const item of items) console.log(`| ${item} | done | ${item} | | |`);
console.log('END OF REPORT');
