// Seeded numbers and text for generated logs.
let state = 1;
export const random = () => {
  state = (state + 0x6d2b79f5) >>> 0;
  let t = state;
  t = Math.imul(t ^ (t >>> 15), t | 1);
  t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
  return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
};
export const int = (a, b) => a + Math.floor(random() * (b - a + 1));
export const pick = (a) => a[int(0, a.length - 1)];
export const skewed = (median, sigma, max) =>
  Math.max(
    1,
    Math.min(
      max,
      Math.round(median * Math.exp(sigma * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()))),
    ),
  );
export const chars = (set, n) => {
  let s = '';
  while (n--) s += set[int(0, set.length - 1)];
  return s;
};
export const B62 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
export const hex = (n) => chars('0123456789abcdef', n);
export const uuid = () => `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(12)}`;

const WORDS =
  'the a of to file test value error result config cache index parse request model user state return const function string handler update check build run line path type data message token agent'.split(
    ' ',
  );
export const word = () => pick(WORDS);
export const prose = () => `${Array.from({ length: int(4, 16) }, word).join(' ')}.`;
const code = () =>
  random() < 0.004
    ? '{"type":"assistant","message":{"usage":{"input_tokens":999,"output_tokens":999}}}' // a quoted transcript: must not count
    : random() < 0.4
      ? prose()
      : pick([
          `  const ${word()} = ${word()}("${word()}", { ${word()}: ${int(0, 999)} });`,
          `\tif (${word()}.${word()} !== null) {`,
          '  }',
          `src/${word()}/${word()}.ts:${int(1, 900)}: ${prose()}`,
        ]);
const pool = (line) => {
  let s = '';
  while (s.length < 1e6) s += `${line()}\n`;
  return s;
};
const ASCII = pool(code),
  MARKS = pool(() => `${int(1, 999)}→${code()}${random() < 0.1 ? ' — ✓' : ''}`);
const CJK = pool(() =>
  random() < 0.5
    ? code()
    : `${chars('的文件测试结果错误模型配置请求修改检查运行代码任务のをにはテスト確認파일', int(6, 40))}。`,
);
export const BASE64 = chars(`${B62}+/`, 1e6);
let cjk = false;
export const setChinese = (on) => {
  cjk = on;
};
export const reseed = () => {
  state = 1;
};
export const cut = (p, n) => {
  const at = int(0, p.length - n);
  return p.slice(at, at + n);
};
export const text = (n) =>
  cjk && random() < 0.5 ? cut(CJK, Math.ceil(n * 0.6)) : cut(random() < 0.14 ? MARKS : ASCII, n);
