import fc from 'fast-check';
import { expect, it } from 'vitest';
import { digestOf } from './digest.js';

const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('long\n\u001b[31m'.repeat(500)));

it('stays under 2,000 characters with ten items and where the rest are, whatever the names and outputs', () => {
  fc.assert(
    fc.property(
      fc.array(fc.record({ item: text, why: text }), { minLength: 11, maxLength: 30 }),
      text,
      (found, said) => {
        const unresolved = found.map(({ item, why }, index) => ({ item: `#${index}# ${item}`, why }));
        const run = {
          counts: { items: 400, accepted: 400 - found.length, unresolved: found.length, chunks: 8 },
          unresolved,
          unresolvedFile: '/state/unresolved.json',
          patch: '/state/result.patch',
          changedFiles: 9,
          conflict: said,
          questions: Array(9).fill(said),
          notes: Array(9).fill(said),
          weakCheck: said,
        };
        const attempts = Array(4).fill({ worker: said, reason: 'first', verdict: 'refuted', why: said, chunk: null });
        const digest = digestOf({ id: 'd1', verdict: 'refuted', next: 'person', why: said, costUsd: 1, attempts, run });
        expect(digest.length).toBeLessThan(2000);
        expect(digest.match(/^ {2}#\d+#/gm)).toHaveLength(10);
        expect(digest).toMatch(/unresolved\.json.*waybill log d1$/s);
        expect(digest).not.toContain('\u001b');
      },
    ),
    { seed: 1, numRuns: 50 },
  );
});
