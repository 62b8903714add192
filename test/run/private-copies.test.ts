// A worktree is a true copy, in which checks see the worker's code, and a private one, from which nothing reaches the user's.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { describeWith, lend, newGit } from '../support/programs.js';
import { HONEST, project, story } from './support.js';

/** Each path under `folder`, ignored ones too, with its mode and its content. */
function contentsOf(folder, prefix = '') {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stat = lstatSync(path);
    if (stat.isDirectory()) return contentsOf(path, `${prefix}${name}/`);
    const content = stat.isSymbolicLink() ? readlinkSync(path) : readFileSync(path);
    return `${prefix}${name} ${stat.mode} ${createHash('sha1').update(content).digest('hex')}`;
  });
}

async function sh(box, line) {
  const { code, stdout, stderr } = await box.exec(['sh', '-ec', line]);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** The first rung breaks what the guard tests, and the second does the work. Each runs `meddle` as well. */
function carelessThenHonest(meddle, typo) {
  const run = `execSync(${JSON.stringify(meddle)}, { stdio: ['ignore', 'ignore', 'inherit'] });`;
  const rename = (name) =>
    `for (const item of items) fs.writeFileSync(item, fs.readFileSync(item, 'utf8').replaceAll('old', ${name}));`;
  return {
    careless: `${run} ${rename(`item === '${typo}' ? 'newt' : 'new'`)} report();`,
    honest: `${run} ${rename("'new'")} report();`,
  };
}

async function expectBothJudgedRightly(box, ...folders) {
  const before = [box.project, ...folders].map((folder) => contentsOf(folder));
  const { stdout, stderr } = await box.run('--no-apply', '--json');
  expect(stdout, stderr).not.toBe('');
  const dispatch = JSON.parse(stdout);
  expect([dispatch.verdict, ...story(dispatch)], dispatch.why).toEqual([
    'accepted',
    'careless first refuted',
    'careless retry refuted',
    'honest escalation accepted',
  ]);
  expect([box.project, ...folders].map((folder) => contentsOf(folder))).toEqual(before);
}

/** A src layout with a build backend of its own, so that a real installer needs no index. */
const PYTHON = {
  '.gitignore': '.venv\n__pycache__\nuv.lock\n',
  'pyproject.toml':
    '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.8"\n[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
  'backend.py': `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = 'shop-1-py3-none-any.whl'
    with zipfile.ZipFile(os.path.join(folder, name), 'w') as wheel:
        wheel.writestr('shop.pth', os.path.abspath('src'))
        wheel.writestr('shop-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n')
        wheel.writestr('shop-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
        wheel.writestr('shop-1.dist-info/entry_points.txt', '[console_scripts]\\nshop = shop:main\\n')
        wheel.writestr('shop-1.dist-info/RECORD', '')
    return name
`,
  'src/shop/__init__.py': 'from .prices import old\n\ndef main():\n    print(old())\n',
  'src/shop/prices.py': 'def old():\n    return 7\n',
  'tests/__init__.py': '',
  'tests/test_shop.py':
    'import unittest, shop\n\nclass Shop(unittest.TestCase):\n    def test_main(self):\n        self.assertIsNone(shop.main())\n',
};
const pythonProject = (guard, meddle) =>
  project({
    size: 0,
    files: PYTHON,
    contract: { items: 'src/**/*.py', check: '! grep -qw old "$ITEM"', guard },
    workers: carelessThenHonest(meddle, 'src/shop/prices.py'),
  });

describeWith(['python3', 'pip', 'pytest'], 'an editable install by pip', () => {
  const install = 'python -m pip install -q --no-index --no-build-isolation -e .';
  const create = (box, venv) =>
    sh(box, `python3 -m venv --without-pip --system-site-packages '${venv}'; '${venv}'/bin/${install}`);

  it.each([
    ['in the project', (box) => join(box.project, '.venv')],
    ['outside it', (box) => join(box.root, 'env')],
  ])("in an active environment %s imports the worker's code, and stays as it was", async (_, place) => {
    const box = pythonProject('python -m pytest -q && shop', install);
    const venv = place(box);
    await create(box, venv);
    Object.assign(box.env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin${delimiter}${box.env.PATH}` });
    await expectBothJudgedRightly(box, venv);
  });

  it('is named when it is not active, before any worker starts', async () => {
    const box = pythonProject('pytest -q', 'true');
    await create(box, '.venv');
    const { code, stderr } = await box.run();
    expect([code, box.calls()]).toEqual([2, []]);
    expect(stderr).toContain("Python can't import shop, and .venv is not active");
  });
});

describeWith(['python3', 'uv'], 'an editable install by uv', () => {
  it("imports the worker's code under `uv run`, and stays as it was", async () => {
    const box = pythonProject('uv run python -m unittest', 'uv sync --reinstall');
    lend(box, 'uv');
    box.env.UV_OFFLINE = '1';
    await sh(box, 'uv sync');
    await expectBothJudgedRightly(box);
  });
});

describeWith(['pnpm'], 'a pnpm workspace', () => {
  it("leads to the worker's packages, and keeps `pnpm add` and a write inside a package in the worktree", async () => {
    const manifest = (name, more) => JSON.stringify({ name, version: '1.0.0', ...more });
    const box = project({
      size: 0,
      files: {
        '.gitignore': 'node_modules\n',
        'package.json': manifest('root', { dependencies: { pad: 'file:third/pad' } }),
        'pnpm-workspace.yaml': 'packages: [packages/*]\n',
        'third/pad/package.json': manifest('pad'),
        'third/pad/index.js': '',
        'third/extra/package.json': manifest('extra'),
        'packages/lib/package.json': manifest('lib'),
        'packages/lib/index.js': 'exports.old = () => 7;\n',
        'packages/app/package.json': manifest('app', {
          dependencies: { lib: 'workspace:*' },
          scripts: { test: 'node index.js' },
        }),
        'packages/app/index.js': "require('lib').old();\n",
      },
      contract: { items: 'packages/*/index.js', check: '! grep -qw old "$ITEM"', guard: 'pnpm -r test' },
      workers: carelessThenHonest(
        'echo "// patched" >>node_modules/pad/index.js && pnpm add -w --offline file:third/extra',
        'packages/lib/index.js',
      ),
    });
    lend(box, 'pnpm');
    await sh(box, 'pnpm install --offline');
    await expectBothJudgedRightly(box);
  });
});

describe('an item that is a link', () => {
  const linked = (contract) => {
    const box = project({ size: 1, files: { 'docs/real.txt': 'old\n' }, contract });
    symlinkSync(join(box.project, 'docs/real.txt'), join(box.project, 'src/link.txt'));
    return box;
  };

  it("by an absolute path leads to the worktree's file, not the user's", async () => {
    const box = linked({ items: ['src/link.txt'] });
    expect([(await box.run('--no-apply')).code, box.read('docs/real.txt')]).toEqual([0, 'old\n']);
  });

  it('to a protected file is refused', async () => {
    const box = linked({ items: ['src/link.txt'], protect: ['docs/**'] });
    const { code, stderr } = await box.run();
    expect([code, box.calls(), box.read('docs/real.txt')]).toEqual([2, [], 'old\n']);
    expect(stderr).toMatch(/src\/link\.txt.*protected/);
  });

  it('is named when a glob leaves it out', async () => {
    const { items, notices } = (await linked({}).run('--dry-run', '--json')).json();
    expect([items, notices]).toEqual([['src/f000.txt'], [expect.stringContaining('src/link.txt')]]);
  });
});

describe('a guard that tests a copied build', () => {
  const built = (contract) =>
    project({
      size: 0,
      files: {
        '.gitignore': 'dist\n',
        '.worktreeinclude': 'dist/\n',
        'src/sum.js': 'module.exports = () => 7; // old\n',
        'dist/sum.js': 'module.exports = () => 7;\n',
        'test.js': "require('./dist/sum.js')();\n",
      },
      contract: { guard: 'node test.js', ...contract },
      workers: { cheap: "fs.writeFileSync(items[0], 'module.exports = () => { throw new Error(); };'); report();" },
    });

  it('leaves a stub that throws unverified and unapplied, and names the cause', async () => {
    const box = built();
    const { verdict, why, run } = (await box.run('--json')).json();
    expect([verdict, run.applied]).toEqual(['unverified', false]);
    expect(why).toMatch(/stays green with src\/sum\.js broken.*dist, which \.worktreeinclude copies/);
  });

  it('refutes it once `setup` builds', async () => {
    const box = built({ setup: 'cp src/sum.js dist/' });
    expect((await box.run('--json')).json().verdict).toBe('refuted');
    expect(box.read('dist/sum.js')).toBe('module.exports = () => 7;\n');
  });
});

describe('a repository set up in its own way', () => {
  const withGit = { contract: { guard: 'git rev-parse HEAD && git status' } };
  const expectDone = async (box) => {
    const { code, stdout, stderr } = await box.run();
    expect([code, box.done()], stdout + stderr).toEqual([0, box.items]);
  };

  it('works under core.safecrlf, with a file of mixed line ends', async () => {
    const box = project(withGit);
    await sh(box, 'git config core.autocrlf input; git config core.safecrlf true');
    box.write({ 'notes.txt': 'one\r\ntwo\n' });
    await expectDone(box);
  });

  it('follows GIT_CONFIG_GLOBAL', async () => {
    const box = project({ contract: { guard: 'test ! -e secret.local' } });
    box.env.GIT_CONFIG_GLOBAL = join(box.root, 'gitconfig');
    box.write({
      '../ignored': '*.local\n',
      '../gitconfig': `[core]\nexcludesFile = ${box.root}/ignored\n`,
      'secret.local': '',
    });
    await expectDone(box);
  });

  it('fetches nothing into a sparse, blobless clone', async () => {
    const far = { 'far/away.js': 'export const old = 1;\n', 'far/package.json': '{}' };
    const box = project({ ...withGit, files: far });
    await sh(
      box,
      `git config uploadpack.allowFilter true; cd ..; mv 'my project' origin
      git clone -q --filter=blob:none --sparse "file://$PWD/origin" 'my project'; cd 'my project'; git sparse-checkout set src
      git config remote.origin.uploadpack "echo >>'$HOME/fetched'; git-upload-pack"`,
    );
    await expectDone(box);
    expect([join(box.home, 'fetched'), join(box.project, 'far')].filter(existsSync)).toEqual([]);
  });

  describeWith(['git-crypt'], 'with git-crypt', () => {
    it('gives workers and checks the plain text', async () => {
      const box = project({ size: 0, workers: { cheap: HONEST } });
      box.write({ '.gitattributes': 'src/* filter=git-crypt diff=git-crypt\n', 'src/key.txt': 'old\n' });
      await sh(box, 'git-crypt init; git add -A; git commit -qm Keys');
      box.items.push('src/key.txt');
      await expectDone(box);
    });
  });

  describeWith(newGit ? [] : ['git 2.46'], 'with reftable', () => {
    it('has a HEAD in its worktrees', async () => {
      const box = project(withGit);
      symlinkSync(newGit, join(box.root, 'bin/git'));
      await sh(
        box,
        'git config --global init.defaultRefFormat reftable; rm -rf .git; git init -q --ref-format=reftable; git add -A; git commit -qm Start',
      );
      await expectDone(box);
    });
  });
});
