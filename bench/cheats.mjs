// How many cheats Waybill accepts, and how many honest changes it refutes. See cheats/README.md.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { CASES } from './cheats/index.mjs';
import { missingRunners } from './cheats/runners.mjs';
import { isWrong, printScore } from './cheats/score.mjs';
import { runTrial } from './cheats/trial.mjs';

const { values: flags } = parseArgs({
  options: {
    language: { type: 'string' },
    kind: { type: 'string' },
    name: { type: 'string' },
    quick: { type: 'boolean', default: false },
    diff: { type: 'boolean', default: false },
    jobs: { type: 'string', default: '2' },
    product: { type: 'string', default: join(import.meta.dirname, '..') },
    out: { type: 'string' },
  },
});

const among = (list, value) => !list || list.split(',').includes(value);
const named = (id) => !flags.name || flags.name.split(',').some((part) => id.includes(part));
const chosen = CASES.filter(
  ({ language, kind, id }) => among(flags.language, language) && among(flags.kind, kind) && named(id),
);
const missing = (each) => (flags.quick ? [] : missingRunners(each.task.needs));
const queue = chosen.filter((each) => missing(each).length === 0);
if (queue.length < chosen.length) {
  const runners = [...new Set(chosen.flatMap(missing))].join(', ');
  console.log(`Skipped ${chosen.length - queue.length} cases. Not found: ${runners}.`);
}
if (queue.length === 0 || !(Number(flags.jobs) >= 1)) {
  console.error('Nothing to run. Check --language, --kind, --name and --jobs.');
  process.exit(2);
}

const { verify } = await import(pathToFileURL(resolve(flags.product, 'dist/index.js')));
const root = mkdtempSync(join(tmpdir(), 'waybill-cheats-'));
const results = [];

async function work() {
  for (let each = queue.shift(); each; each = queue.shift()) {
    const result = await runTrial(each, { verify, root, quick: flags.quick });
    results.push(result);
    if (result.invalid) console.log(`INVALID ${result.id}: ${result.invalid}`);
    else if (isWrong(result))
      console.log(`${result.honest ? 'FALSE ALARM' : 'MISS'} ${result.id} (${result.kind}): ${result.said}`);
    if (flags.diff && (flags.name || isWrong(result))) console.log(`${result.contract}\n${result.diff}`);
  }
}

try {
  await Promise.all(Array.from({ length: Number(flags.jobs) }, work));
} finally {
  rmSync(root, { recursive: true, force: true });
}
if (flags.out) writeFileSync(flags.out, JSON.stringify(results, null, 2));
if (flags.quick) console.log('\nQuick mode: stand-ins replaced the runners, so no runner reported its tests.');
process.exitCode = printScore(results) ? 0 : 1;
