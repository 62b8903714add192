import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, it } from 'vitest';
import { frozenOf } from '../src/dispatch/same-work.js';
import { changedPaths, snapshotTree } from '../src/evidence/snapshot.js';
import { Ledger } from '../src/ledger/ledger.js';
import { MIGRATIONS } from '../src/ledger/schema/migrations.js';
import { checkout, scratch } from './support/scratch.js';
import { treeAt } from './support/tree.js';

const MADE_IN = '/srv/fixture';

function withDatabase(box, use) {
  const database = new DatabaseSync(join(box.state, 'ledger.db'));
  try {
    return use(database, (sql) =>
      database
        .prepare(sql)
        .all()
        .map((row) => ({ ...row })),
    );
  } finally {
    database.close();
  }
}

const TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name != 'changes'";
const rowsOf = (box) =>
  withDatabase(box, (_, all) =>
    Object.fromEntries(all(TABLES).map(({ name }) => [name, all(`SELECT * FROM ${name}`)])),
  );

/** The fixture, moved into a scratch folder and still in the release's format. */
function stored() {
  const box = scratch();
  const archive = join(checkout, 'test/fixtures/release-0.1/stored.tar.gz');
  execFileSync('tar', ['-xzf', archive, '--no-same-owner', '-C', box.root]);
  const moved = (file) => readFileSync(join(box.root, file), 'utf8').replaceAll(MADE_IN, box.root);
  const printed = (name) => JSON.parse(moved(`printed/${name}.json`));
  withDatabase(box, (database, all) => {
    expect(all('PRAGMA user_version')).toEqual([{ user_version: 1 }]);
    for (const { name: table } of all(TABLES)) {
      for (const { name } of all(`PRAGMA table_info(${table})`)) {
        const sql = `UPDATE ${table} SET "${name}" = replace("${name}", ?, ?) WHERE instr("${name}", ?)`;
        database.prepare(sql).run(MADE_IN, box.root, MADE_IN);
      }
    }
  });
  for (const file of ['config', 'objects/info/alternates'].map(
    (name) => `state/runs/${printed('resumable').id}/git/${name}`,
  ))
    writeFileSync(join(box.root, file), moved(file));
  box.env.WAYBILL_POLICY = join(box.root, 'policy.yaml');
  const cwd = join(box.root, 'project');
  return {
    ...box,
    cwd,
    printed,
    waybill: (...args) => box.waybill(args, { cwd }),
    read: (path) => moved(`project/${path}`),
  };
}

describe('what version 0.1.0 stored', () => {
  it('opens whole, and reads as it did', async () => {
    const box = stored();
    const before = rowsOf(box);
    const listed = box.printed('log');
    expect(listed.map(({ source, verdict }) => `${source} ${verdict}`)).toEqual([
      'hook abandoned',
      'run blocked',
      'run accepted',
    ]);
    expect((await box.waybill('log', '--json')).json()).toMatchObject(listed);
    for (const { id } of listed) expect((await box.waybill('log', id, '--json')).json()).toMatchObject(box.printed(id));
    expect(rowsOf(box)).toMatchObject(before);
    expect(
      withDatabase(box, (_, all) =>
        ['user_version', 'integrity_check', 'foreign_key_check'].flatMap((name) => all(`PRAGMA ${name}`)),
      ),
    ).toEqual([{ user_version: MIGRATIONS.length }, { integrity_check: 'ok' }]);
  });

  it.each([
    ['merged with a newer edit', 'sed -i s/2/mine/ src/a.txt', 'new\n1\nmine\n'],
    ['after `git gc` has dropped its snapshot', 'git gc --quiet --prune=now', 'new\n1\n2\n'],
  ])('has its kept run applied %s, and undone', async (_how, script, start) => {
    const box = stored();
    const { id } = box.printed('kept');
    expect((await box.exec(['sh', '-c', script], { cwd: box.cwd })).code).toBe(0);
    const before = treeAt(box.cwd);
    expect((await box.waybill('apply', id, '--json')).json()).toMatchObject({ run: { applied: true } });
    expect([box.read('src/a.txt'), box.read('src/b.txt')]).toEqual([
      `${start}3\n4\n5\n6\nuncommitted\n`,
      'new\n1\n2\n3\n4\n5\n6\n',
    ]);
    expect([(await box.waybill('undo', id)).code, treeAt(box.cwd)]).toEqual([0, before]);
  });

  it('has its stopped run resumed, with no item done twice', async () => {
    const box = stored();
    const { id, verdict, attempts, run } = (await box.waybill('run', '--resume', '--json')).json();
    expect([id, verdict, run.applied]).toEqual([box.printed('resumable').id, 'accepted', true]);
    expect(attempts.map((attempt) => attempt.verdict)).toEqual(['accepted', 'blocked', 'accepted']);
    expect([box.read('lib/a.txt'), box.read('lib/b.txt')]).toEqual([
      'new\n1\n2\n3\n4\n5\n6\nuncommitted\n',
      'new\n1\n2\n3\n4\n5\n6\n',
    ]);
  });

  it("still has the snapshot of a subagent's dispatch", async () => {
    const box = stored();
    const ledger = new Ledger(box.state);
    const { root, snapshot } = frozenOf(ledger, box.printed('log')[0].id);
    ledger.close();
    writeFileSync(join(root, 'src/b.txt'), 'new\n');
    expect(await changedPaths(root, snapshot, await snapshotTree(root, box), box)).toEqual(['src/b.txt']);
  });
});
