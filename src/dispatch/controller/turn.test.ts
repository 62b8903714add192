import { describe, expect, it } from 'vitest';
import { readBrief } from '../../core/contract/read.js';
import { stepOf } from './call.js';
import { draftContract } from './draft.js';
import { Turn } from './turn.js';

const shell = (command) => ({ tool: 'Bash', input: {}, work: { kind: 'command', command } });
const edit = (path, before, after) => ({ tool: 'Edit', input: {}, work: { kind: 'edit', path, before, after } });

function turnOf(calls) {
  const turn = new Turn();
  const steps = calls.map(stepOf);
  const counts = steps.map((step) => turn.add(step)).at(-1);
  return { ...counts, draft: () => readBrief(draftContract(calls.at(-1), turn.doneLike(steps.at(-1)), '/p')) };
}

describe('repeats', () => {
  it.each([
    [['sed -i s/a/b/ src/a.js', 'npm test', 'sed  -i s/a/b/ lib/b.ts c.ts'], 2],
    [['gh pr view 1', 'gh pr view 22', 'gh pr view 333'], 3],
    [['git commit -m "one \\" two"', "git commit -m 'three'"], 2],
    [['npm test', 'npm test', 'npm test'], 1],
    [['git add a.js', 'git rm a.js'], 1],
    [['./build.sh a.js', './deploy.sh b.js'], 1],
    [['cd /a && ./build.sh', 'cd /a && ./deploy.sh'], 1],
    [['tsc --out=a.js', 'tsc --project=b.json'], 1],
    [['python3 - <<EOF\nprint(a)\nEOF', 'python3 - <<EOF\nimport os\nEOF'], 1],
  ])('of %j are %i', (commands, repeats) => expect(turnOf(commands.map(shell)).repeats).toBe(repeats));
});

it('counts edits that make the same change, whatever stands around it', () => {
  const renames = [edit('/p/a.js', 'f(old)', 'f(fresh)'), edit('/p/b.js', 'old + old;', 'fresh + fresh;')];
  expect(turnOf(renames)).toMatchObject({ sameEdits: 2, repeats: 0 });
  expect(turnOf([...renames, renames[1]]).sameEdits).toBe(2);
  expect(turnOf([...renames, edit('/p/c.js', 'f(old)', 'f(other)')]).sameEdits).toBe(1);
  expect(turnOf([edit('/p/a.js', 'a b', 'b a'), edit('/p/b.js', 'c d', 'd c')]).sameEdits).toBe(1);
});

it('counts reads by a tool and by the shell', () => {
  const read = { tool: 'Read', input: {}, work: { kind: 'read' } };
  const looks = ['cat a', 'cd src && grep -rn x . 2>/dev/null | head', "sed -n '1,9p' a"];
  const others = ['cat > a <<EOF', 'cat a > b', 'sed -i s/a/b/ a', 'catalogue a', 'find . -name a -delete'];
  expect(turnOf([read, ...[...looks, ...others].map(shell)]).reads).toBe(4);
});

describe('a draft contract', () => {
  it('takes the item out of a command, and leaves out what is done', () => {
    const commands = ['a', 'b', 'c'].map((name) => shell(`sed -i 's/oldName/newName/g' src/${name}.js`));
    expect(turnOf(commands).draft().contract).toMatchObject({
      items: ['src/*.js', '!src/a.js', '!src/b.js'],
      step: `For each item, run: sed -i 's/oldName/newName/g' "$ITEM"`,
      check: '! grep -q oldName "$ITEM"',
    });
  });

  it('names a rename', () => {
    const edits = ['src/a.ts', 'src/deep/b.ts'].map((path) => edit(`/p/${path}`, 'use(oldName)', 'use(newName)'));
    expect(turnOf(edits).draft().contract).toMatchObject({
      items: ['src/**/*.ts'],
      step: 'Replace oldName with newName.',
      check: '! grep -qw oldName "$ITEM"',
    });
  });

  it.each([
    ['use(x as any)', 'use(x)', '"use(x as any)" into "use(x)"'],
    ['dirs[1]', 'dirs[0]', '"dirs[1]" into "dirs[0]"'],
    ['{', '{\n  t.Parallel()', '"{" into "{\\n  t.Parallel()"'],
  ])('shows the lines that change from %j, and offers no search as a check', (before, after, shown) => {
    const around = (text) => `// ${'A long comment. '.repeat(30)}\n${text}\n}`;
    const draft = draftContract(
      edit('/p/a.go', around(before), around(after)),
      [stepOf(edit('/p/b.go', '', ''))],
      '/p',
    );
    expect(draft).toContain(`turns ${shown}.`);
    expect(draft).toMatch(/^check: '<a command/m);
  });

  it("leaves blank what it can't tell, and keeps a command's own fence inside", () => {
    const commands = ['gh pr close 1 -c "```\nx"', 'gh pr close 2 -c "```\ny"'].map(shell);
    const text = draftContract(commands[1], [stepOf(commands[0])], '/p');
    expect(text.match(/```/g)).toHaveLength(2);
    expect(text).toMatch(/^items: .*<a glob/m);
    expect(text).toMatch(/^check: '<a command/m);
  });
});
