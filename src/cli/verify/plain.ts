// `waybill verify` with no contract. It only reads, so on any trouble the whole command can start anew, and say why.
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { loadParserCode } from '../../inspect/code/parser.js';
import { type Verified, verifyTree } from '../../library/verify-tree.js';
import { waybillHome } from '../../system/home.js';
import { refuseNativeWindows } from '../../system/platform.js';
import { journalsIn } from '../../tree/journals.js';
import { EXIT } from '../output.js';
import { tell } from './tell.js';

/** V8 would spend longer on optimising and on garbage than the command spends at work. Each flag is beside its usual value. */
const SHORT_RUN = [
  ['--no-wasm-tier-up', '--wasm-tier-up'],
  ['--no-wasm-dynamic-tiering', '--wasm-dynamic-tiering'],
  ['--wasm-lazy-validation', '--no-wasm-lazy-validation'],
  ['--no-opt', '--opt'],
  ['--baseline-batch-compilation-threshold=256', '--baseline-batch-compilation-threshold=4096'],
  ['--no-regexp-peephole-optimization', '--regexp-peephole-optimization'],
  ['--no-parallel-scavenge', '--parallel-scavenge'],
  ['--semi-space-growth-factor=16', '--semi-space-growth-factor=2'],
] as const;
const FLAGS = {
  base: { type: 'string', default: 'HEAD' },
  permit: { type: 'string', multiple: true },
  json: { type: 'boolean' },
} as const;

export async function answer(args: string[]): Promise<boolean> {
  const result = await attempt(args).catch(() => null);
  if (!result) return false;
  process.stdout.on('error', ({ code }: NodeJS.ErrnoException) =>
    process.exit(code === 'EPIPE' ? undefined : EXIT.blocked),
  );
  process.exitCode = tell(result.verified, result.json);
  return true;
}

async function attempt(args: string[]): Promise<{ verified: Verified; json?: boolean } | null> {
  const { base, permit, json } = parseArgs({ args, options: FLAGS }).values;
  refuseNativeWindows();
  if (journalsIn(waybillHome()).length > 0) return null;
  // Compiled code is good only under the flags that it was saved with.
  loadParserCode();
  setFlagsFromString(SHORT_RUN.map(([short]) => short).join(' '));
  try {
    return { verified: await verifyTree({ cwd: process.cwd(), base, permit }, { env: process.env }), json };
  } finally {
    setFlagsFromString(SHORT_RUN.map(([, usual]) => usual).join(' '));
  }
}
