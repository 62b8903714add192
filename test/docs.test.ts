import { cpSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { auditSchema } from '../src/audit/schema.js';
import { buildProgram } from '../src/cli/program.js';
import { readBrief } from '../src/core/contract/read.js';
import { readDocument } from '../src/core/document.js';
import { readPolicy } from '../src/core/policy/read.js';
import { runPolicyTests } from '../src/core/policy/run-tests.js';
import { readDecision } from '../src/decide/load.js';
import { runDecisionTests } from '../src/decide/self-test.js';
import { pricesSchema } from '../src/ledger/prices/overrides.js';
import { blocksOf, replaySession, textOf } from './support/manual.js';
import { checkout, cliFile, scratch } from './support/scratch.js';

vi.stubGlobal('WAYBILL_VERSION', '0');
const program = await buildProgram();

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'plugin/skills/contracts/SKILL.md',
  ...readdirSync(join(checkout, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
/** These serve until stopped, or need a model, a server or an id. Other suites run them, and their flags are checked here. */
const NOT_RUN = /^waybill (ui|demo --ui|consult|queue)\b|--queue|\bID\b/;

const commandsUnder = (command) => command.commands.flatMap((each) => [each, ...commandsUnder(each)]);

/** The rename example as a project, whose scripted workers are trusted, with `waybill` on the PATH. */
async function exampleProject({ withPolicy }) {
  const box = scratch();
  const filter = (path) => withPolicy || !path.endsWith('waybill.yaml');
  cpSync(join(checkout, 'examples/rename'), box.project, { recursive: true, filter });
  cpSync(join(checkout, 'examples'), join(box.project, 'examples'), { recursive: true });
  writeFileSync(join(box.root, 'bin/waybill'), `#!/bin/sh\nexec node '${cliFile}' "$@"\n`, { mode: 0o755 });
  box.git('init', '--quiet');
  box.git('add', '--all');
  box.git('commit', '--quiet', '--message', 'Start');
  if (withPolicy) await box.waybill(['trust', '--yes']);
  return box;
}

function unknownFlagsIn(line) {
  const [, ...words] = line.replace(/#.*|"[^"]*"|'[^']*'/g, '').split(/\s+/);
  let command = program;
  for (const word of words) command = command.commands.find((each) => each.name() === word) ?? command;
  if (!command.parent) return [line];
  return words.filter(
    (word) => /^-/.test(word) && !command.options.some(({ long, short }) => [long, short].includes(word)),
  );
}

describe.each(PAGES)('%s', (page) => {
  it('names only commands and flags that exist, and links only to what is there', () => {
    const mentions = textOf(page).match(/(?<=^|^\$ |[^`]`)waybill [a-z][^`\n]*/gm) ?? [];
    expect(mentions.flatMap(unknownFlagsIn)).toEqual([]);

    const anchorsOf = (file) =>
      [...textOf(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(join(checkout, file)) || (anchor && !anchorsOf(file).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  const files = blocksOf(page, /^(yaml|waybill)$/).filter((text) => /^\w+:/m.test(text));
  it.each(files.map((text, index) => [index + 1, text]))('has a valid file as example %i', (_number, text) => {
    const has = (key) => new RegExp(`^${key}:`, 'm').test(text);
    const failures = (results) => results.filter(({ passed }) => !passed);
    if (has('step') || has('judgment')) {
      expect(readBrief(`\`\`\`waybill\n${text}\`\`\``)).not.toHaveProperty('fault');
    } else if (has('version') || has('holdout')) {
      expect(failures(runPolicyTests(readPolicy(has('version') ? text : `version: 1\n${text}`, page)))).toEqual([]);
    } else if (has('sources') || has('tests')) {
      const whole = has('sources') ? text : files[0] + text;
      expect(failures(runDecisionTests(readDecision(whole, { file: page, folder: checkout })))).toEqual([]);
    } else {
      expect(() => readDocument(text, page, has('models') ? pricesSchema : auditSchema)).not.toThrow();
    }
  });

  const lines = blocksOf(page, /^sh$/)
    .flatMap((block) => block.match(/^waybill .*/gm) ?? [])
    .filter((line) => !NOT_RUN.test(line));
  if (lines.length > 0) {
    it('has commands that run, in the order given', async () => {
      const box = await exampleProject({ withPolicy: !lines.some((line) => line.startsWith('waybill init')) });
      if (page === 'docs/policy.md') {
        box.write({ 'waybill.yaml': files[0] });
        await box.waybill(['trust', '--yes']);
      }
      for (const line of lines) {
        const { code, stdout, stderr } = await box.exec(['sh', '-c', line]);
        // Doctor's "no" is right where a host has yet to trust the hooks, or has none.
        expect(line.startsWith('waybill doctor') ? [0, 1] : [0], `${line}\n${stdout}${stderr}`).toContain(code);
      }
    });
  }

  // The tutorial has a test of its own, from a packed install.
  const sessions = page !== 'docs/tutorial.md' && textOf(page).includes('examples/') ? blocksOf(page, /^console$/) : [];
  if (sessions.length > 0) {
    it('shows what its commands print', async () => {
      const box = await exampleProject({ withPolicy: true });
      for (const block of sessions) await replaySession(box, block);
    });
  }
});

it("shows the demo's own words in the README", async () => {
  expect((await scratch().waybill(['demo'])).stdout).toContain(blocksOf('README.md', /^text$/)[0]);
});

it.each(commandsUnder(program).map((command) => [command.name(), command]))(
  'gives an example in the help of %s',
  (_name, command) => {
    const parts = [];
    command.configureOutput({ writeOut: (text) => parts.push(text) }).outputHelp();
    const examples = parts.join('').match(/(?<=\$ |-- )waybill .*/g) ?? [];
    expect(examples).not.toEqual([]);
    expect(examples.flatMap(unknownFlagsIn)).toEqual([]);
  },
);

it('lists each command in --help as the command defines itself', async () => {
  expect((await buildProgram(['--help'])).helpInformation()).toBe(program.helpInformation());
});

const namedIn = (page) => [...textOf(page).matchAll(/`([\w./-]+)`/g)].map(([, name]) => name);

it.each(['docs/architecture.md', 'CONTRIBUTING.md'])('names only files that exist in %s', (page) => {
  const paths = namedIn(page).filter((name) => /\/|\.(ts|[cm]?js|json)$/.test(name));
  expect(paths.length).toBeGreaterThan(30);
  expect(paths.filter((path) => !['.', 'src'].some((from) => existsSync(join(checkout, from, path))))).toEqual([]);
});

it('names every layer in the architecture page', () => {
  const folders = readdirSync(join(checkout, 'src')).filter((name) => !name.includes('.'));
  expect(folders.filter((folder) => !namedIn('docs/architecture.md').includes(folder))).toEqual([]);
});

it('links to every page from the README', () => {
  expect(PAGES.filter((page) => page.startsWith('docs/') && !textOf('README.md').includes(`](${page}`))).toEqual([]);
});
