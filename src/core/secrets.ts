// Keeps what Waybill passed to a worker or a check out of all that it stores or shows of them.
import { escapeRegExp } from './text.js';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL|COOKIE|HEADER/i;
/** `1`, `dummy` or `production` is no secret, and masking it would garble a true report. */
const ORDINARY = { underSecretName: /^(.{0,5}|[a-z]{6,7})$/is, underOtherName: /^(.{0,7}|[a-z]{8,12})$/is };

type Variables = Readonly<Record<string, string | undefined>>;

/** A variable's name, and its value. */
export type Secret = [name: string, value: string];

/** The values of the variables that a worker's or a contract's `env` lists. */
export function listedSecrets(names: readonly string[] = [], env: Variables): Secret[] {
  return names.flatMap((name): Secret[] => (env[name] ? [[name, env[name]]] : []));
}

/** Of an account's own variables, most are settings. */
export function secretsAmong(variables: Variables): Secret[] {
  return listedSecrets(
    Object.keys(variables).filter((name) => SECRET_NAME.test(name)),
    variables,
  );
}

/** The password and the query of a server's address. */
export function secretsOfAddress(address: string | null | undefined): Secret[] {
  return address ? hiddenIn(address).map((value): Secret => ['baseUrl', value]) : [];
}

export function secretsOfProxies(env: Variables): Secret[] {
  return Object.entries(env).flatMap(([name, address = '']) =>
    /_proxy$/i.test(name) ? hiddenIn(address).map((value): Secret => [name, value]) : [],
  );
}

/** The same value, with `[masked NAME]` for each secret in any of its texts. */
export function masked<T>(
  value: T,
  secrets: readonly Secret[],
  { items, cwd }: { items: readonly string[]; cwd: string },
): T {
  const names = new Map<string, string>();
  for (const [name, secret] of secrets) {
    const ordinary = SECRET_NAME.test(name) ? ORDINARY.underSecretName : ORDINARY.underOtherName;
    for (const form of formsOf(String(secret))) {
      // A report has to name its items and its files, and those names are stored in any case.
      if (!ordinary.test(form) && ![cwd, ...items].some((known) => known.includes(form))) names.set(form, name);
    }
  }
  if (names.size === 0) return value;
  const longestFirst = [...names.keys()].sort((one, other) => other.length - one.length);
  const pattern = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
  const mask = (each: unknown): unknown => {
    if (typeof each === 'string') return each.replace(pattern, (form) => `[masked ${names.get(form)}]`);
    if (Array.isArray(each)) return each.map(mask);
    if (typeof each !== 'object' || each === null) return each;
    return Object.fromEntries(Object.entries(each).map(([key, inner]) => [key, mask(inner)]));
  };
  return mask(value) as T;
}

/** How programs print a value: whole, a line or a part at a time, or escaped for JSON, a URL or a header. */
function formsOf(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  const headers = lines.flatMap((line) => [...line.matchAll(/(?:^|,)\s*([\w-]+):\s*([^,]+)/g)]);
  const values = [secret, ...headers.flatMap(([, name = '', value = '']) => (SECRET_NAME.test(name) ? [value] : []))];
  const parts = [
    ...values,
    ...lines,
    ...values.map((each) => each.replace(/^(Bearer|Basic) /i, '')),
    ...hiddenIn(secret),
  ];
  return parts.flatMap((part) => [
    part,
    JSON.stringify(part).slice(1, -1),
    encodeURIComponent(part),
    // A short value is ordinary in any form.
    ...(part.length > 12 ? [Buffer.from(part).toString('base64').replace(/=+$/, '')] : []),
  ]);
}

function hiddenIn(address: string): string[] {
  if (!URL.canParse(address)) return [];
  const { password, searchParams } = new URL(address);
  return [password, ...[...searchParams].flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : []))];
}
