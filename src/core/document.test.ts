import { expect, it } from 'vitest';
import * as z from 'zod';
import { readDocument } from './document.js';

const schema = z.strictObject({
  name: z.string(),
  limits: z
    .strictObject({ sizes: z.array(z.number()) })
    .describe('Give sizes.')
    .optional(),
});
const clean = '# A note\nname: a\u00a0b\nlimits:\n  sizes:\n    - 1\n';

it.each([
  ['a code fence', `\`\`\`yaml\n${clean}\`\`\`\n`],
  ['CR line ends', clean.replaceAll('\n', '\r')],
  ['no-break spaces around its keys', clean.replaceAll(' ', '\u00a0')],
])('reads YAML with %s, and leaves its values alone', (_name, text) => {
  expect(readDocument(text, 'f', schema).value).toEqual({ name: 'a\u00a0b', limits: { sizes: [1] } });
});

it("points at the file's own line inside a fence, with the hint of an optional key", () => {
  expect(() => readDocument('```yaml\nname: a\nlimits: 3\n```', 'f', schema)).toThrow(
    expect.objectContaining({ location: { file: 'f', line: 3, column: 9 }, hint: 'Give sizes.' }),
  );
});

it('reads a fixed word in another letter case or in quotes, and no other word', () => {
  const words = z.strictObject({ version: z.literal(1), show: z.enum(['all', 'off']) });
  expect(readDocument('version: "1"\nshow: Off\n', 'f', words).value).toEqual({ version: 1, show: 'off' });
  expect(() => readDocument('version: 1\nshow: Of\n', 'f', words)).toThrow('expected one of');
});
