// Waybill's own peak memory while a worker of each kind prints a gigabyte.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Readable } from 'node:stream';

const BYTES = 1e9;
const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const [project, bin, peakFile] = ['project', 'bin', 'peak'].map((name) => join(root, name));
const env = {
  PATH: `${bin}:/usr/bin:/bin`,
  HOME: root,
  WAYBILL_HOME: join(root, 'state'),
  WAYBILL_POLICY: join(root, 'policy.yaml'),
};
const printing = (line) => `yes '${line}' | head -c ${BYTES}`;

for (const folder of [project, bin]) mkdirSync(folder);
writeFileSync(join(project, 'work.yaml'), '{ step: Write done.txt., output: The file., check: test -e done.txt }');
execFileSync('git', ['init', '--quiet'], { cwd: project, env });
// The real CLIs would run out of memory first, so programs of their names print the events.
for (const name of ['claude', 'codex', 'gemini'])
  writeFileSync(join(bin, name), `#!/bin/sh\n${printing('{"type":"assistant"}')}\n`, { mode: 0o755 });
writeFileSync(
  join(root, 'peak.cjs'),
  `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
);

const PIECES = {
  text: `data: ${JSON.stringify({ choices: [{ delta: { content: 'word '.repeat(200) } }] })}\n\n`.repeat(100),
  line: 'y'.repeat(1e5),
};
const server = createServer((request, response) => {
  const piece = PIECES[request.url.split('/')[1]];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  Readable.from(Array(Math.ceil(BYTES / piece.length)).fill(piece)).pipe(response);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const command = (script) => ({ kind: 'command', command: ['sh', '-c', script] });
const api = (path) => ({ kind: 'api', model: 'any', baseUrl: `http://127.0.0.1:${server.address().port}/${path}` });
const WORKERS = {
  'a command that prints one word': command('echo Done.'),
  'a command, in short lines': command(printing('y')),
  'a command, in rows of a report': command(printing('| a | done | | | |')),
  'a command, in one line': command(`head -c ${BYTES} /dev/zero`),
  'a command, on stderr': command(`${printing('y')} >&2; exit 1`),
  'claude-code': { kind: 'claude-code' },
  codex: { kind: 'codex' },
  gemini: { kind: 'gemini' },
  'an API, in text': api('text'),
  'an API, in one line': api('line'),
};

async function peakOf(...args) {
  const node = ['--require', join(root, 'peak.cjs'), resolve('dist/cli.js'), ...args];
  const [code] = await once(spawn(process.execPath, node, { cwd: project, env, stdio: 'ignore' }), 'close');
  if (![0, 1, 3].includes(code)) throw new Error(`waybill ${args[0]} exited ${code}`);
  rmSync(env.WAYBILL_HOME, { recursive: true });
  return `${args[0]} ${Math.round(readFileSync(peakFile, 'utf8') / 1024)} MB`;
}

console.log('worker output: peak memory of Waybill while its worker prints 1 GB');
for (const [name, worker] of Object.entries(WORKERS)) {
  writeFileSync(
    env.WAYBILL_POLICY,
    JSON.stringify({ version: 1, ladder: ['loud'], workers: { loud: worker }, rules: [] }),
  );
  const peaks = [await peakOf('consult', 'Well?')];
  if (worker.kind !== 'api') peaks.push(await peakOf('run', 'work.yaml'));
  console.log(`  ${name}: ${peaks.join(', ')}`);
}
server.close().closeAllConnections();
rmSync(root, { recursive: true, force: true });
