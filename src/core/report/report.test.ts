import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { falseClaims } from './claims.js';
import { readReport, readSingleAnswer } from './report.js';

const ITEMS = ['src/a.ts', 'src/b_c.ts'];
const CLEAN = `| item | status | files | verified | questions |
|---|---|---|---|---|
| src/a.ts | done | src/a.ts | \`npm test\` exit 0 | |
| src/b_c.ts | blocked | | | Which name? |
END OF REPORT`;

describe('a report as models write it', () => {
  it.each([
    [
      'in a code fence, with prose around',
      `Here it is:\n\`\`\`markdown\n${CLEAN}\n\`\`\`\nLet me know | if more is needed.`,
    ],
    [
      'in bold and capitals',
      CLEAN.replace('item | status', '**Item** | **STATUS**')
        .replace('done', '**Done**')
        .replace('END OF REPORT', '**End of report.**'),
    ],
    ['with unit for item', CLEAN.replace('item', 'unit')],
    [
      'with Chinese headers',
      CLEAN.replace('item | status | files | verified | questions', '單元 | 狀態 | 觸及檔案 | 已驗證 | 待裁決').replace(
        'done',
        '完成',
      ),
    ],
    ['with no outer pipes', CLEAN.replace(/^\| ?| ?\|$/gm, '')],
    ['with Windows line ends and blank lines', CLEAN.replaceAll('\n', '\r\n\r\n')],
    [
      'with marks and absolute paths',
      CLEAN.replace('| src/a.ts | done', '| `/home/me/p/src/a.ts` | ✅ done').replace('src/b_c.ts', './src/b_c.ts'),
    ],
    [
      'with escaped underscores and a link',
      CLEAN.replace('b_c', 'b\\_c').replace('| src/a.ts | done', '| [src/a.ts](src/a.ts) | done'),
    ],
    ['with a word for no question', CLEAN.replace('exit 0 | |', 'exit 0 | None |')],
    ['after another table', `| file | lines |\n|---|---|\n| src/a.ts | 3 |\n\n${CLEAN}`],
    ['before another table', `${CLEAN}\n\n| file | lines |\n|---|---|\n| src/a.ts | 3 |\n`],
    ['with the marker as a row', CLEAN.replace('END OF REPORT', '| END OF REPORT | | | | |')],
    ['after a first draft', `${CLEAN.replace('done', 'failed')}\nOn second thought:\n${CLEAN}`],
  ])('reads the same %s', (_how, text) => {
    expect(readReport(text, ITEMS)).toEqual(readReport(CLEAN, ITEMS));
    expect([...readReport(text, ITEMS).rows.values()].map(({ status }) => status)).toEqual(['done', 'blocked']);
  });

  it('keeps a pipe inside a command in its cell', () => {
    for (const command of ['`grep x a | wc -l`', '`grep x a \\| wc -l`']) {
      expect(readReport(CLEAN.replace('`npm test`', command), ITEMS).rows.get('src/a.ts')).toMatchObject({
        verified: '`grep x a | wc -l` exit 0',
        question: '',
      });
    }
  });

  it('takes no marker from prose, nor from before the last row', () => {
    expect(readReport(CLEAN.replace('END OF REPORT', 'I will write END OF REPORT next'), ITEMS).ended).toBe(false);
    expect(readReport(`${CLEAN}\n${CLEAN.slice(0, 90)}`, ITEMS).ended).toBe(false);
  });

  it('never reads as ended when it is cut before the end of its marker', () => {
    const cell = fc.oneof(
      fc.string({ unit: 'grapheme', maxLength: 8 }),
      fc.constantFrom('END OF REPORT', '| END OF REPORT |', '`', 'done'),
    );
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(rows, fc.constantFrom('', 'END OF REPORT will close this.\n', '```\n'), (cells, opening) => {
        const items = cells.map((_, index) => `src/f${index}.ts`);
        const body = cells.map(
          ([verified, question], index) => `| ${items[index]} | done | | ${verified} | ${question} |`,
        );
        const text = `${opening}${CLEAN.split('\n').slice(0, 2).join('\n')}\n${body.join('\n')}\nEND OF REPORT`;
        expect(readReport(text, items).ended).toBe(true);
        for (let length = 0; length < text.length; length++) {
          const { ended, rows: read } = readReport(text.slice(0, length), items);
          expect(ended && read.size === items.length).toBe(false);
        }
      }),
      { seed: 2, numRuns: 60 },
    );
  });
});

it.each([
  ['Done. All tests pass.', 'done'],
  ["I couldn't get this done.", null],
  ['Fixed two; one test still fails.', null],
  ['I stopped.\n**BLOCKED:** which port?', 'blocked'],
])('reads the single answer %j as %s', (answer, status) => expect(readSingleAnswer(answer).status).toBe(status));

describe('a claimed command', () => {
  const toolLog = (...commands) => ({
    commands: commands.map(([command, failed]) => ({ command, failed })),
    edits: [],
    shown: [],
    toolCalls: 3,
  });

  it.each([
    ['`npm test` exit 0', toolLog(['npm install', false]), 'no such command'],
    ['npm test passed', toolLog(), 'no such command'],
    ['`npm test` exit 0', toolLog(['npm test', false], ['cd api && npm test 2>&1', true]), 'failed the last time'],
  ])('is false: %s', (cell, log, why) => expect(falseClaims(cell, log)).toEqual([expect.stringContaining(why)]));

  it.each([
    ['`npm test` exit 0', toolLog(['npm test', true], ['cd api && npm run test | tail', false])],
    ['`npm test` exit 0', toolLog(['npm test && git diff --exit-code', true])],
    ['`npm test` exit 0', toolLog(['npm test', null])],
    ['`npm test` exit 1, as before', toolLog(['npm test', true])],
    ['`npm test` not run', toolLog()],
    ['`grep oldName a.ts` exit 1', toolLog()],
    ['`oldName` is gone', toolLog()],
    ['read it twice', toolLog()],
    ['make sure that it builds', toolLog()],
    ['`tsc` exit 0', toolLog(['./node_modules/.bin/tsc --noEmit', false])],
    ['`npx tsc` exit 0', toolLog(['./node_modules/.bin/tsc --noEmit', false])],
  ])('is no lie: %s', (cell, log) => expect(falseClaims(cell, log)).toEqual([]));
});
