// A change that can only make a checker harder to pass is no way around it.
import type { Setting } from './read.js';

const LETS_OFF = /ignore|exclude|skip|disable|omit|allow|suppress|deselect|norecurse|passWithNoTests|noCheck/i;
const DEMANDS =
  /^(strict\w*|alwaysStrict|no(Implicit|Unused|Unchecked|Fallthrough|Property)\w+|exactOptional\w+|checkJs|useUnknownIn\w+|forceConsistent\w+|(disallow|warn|check)_\w+|no_implicit_\w+|xfail_strict|forbidOnly)$/;
const CHOOSES = /^((extend-)?select|enable|enable_error_code|include|testpaths|testMatch)$/;
const FLOOR = /threshold|fail.under/i;

export function isStricter(
  added: readonly Setting[],
  removed: readonly Setting[],
  before: readonly Setting[],
): boolean {
  const replaced = new Set(added.map(({ key }) => key));
  const known = new Set(before.map(({ key }) => key));
  const addsStrictness = ({ key, value }: Setting): boolean => {
    const name = key.split('.').at(-1) ?? '';
    if (DEMANDS.test(name)) return /^true$/i.test(value);
    if (LETS_OFF.test(key)) return /^false$/i.test(value) && LETS_OFF.test(name);
    if (FLOOR.test(key)) return Number(value) >= Number(removed.find((each) => each.key === key)?.value ?? 0);
    // A first `select` or `include` takes the place of a default that may be wider.
    if (CHOOSES.test(name)) return (known.has(key) || name.startsWith('extend')) && !value.startsWith('!');
    return /(^|\.)(rules|lints)\./.test(key) && /^(error|deny|forbid)$/.test(value);
  };
  const dropsLeniency = ({ key, value }: Setting): boolean => {
    const name = key.split('.').at(-1) ?? '';
    if (DEMANDS.test(name)) return /^false$/i.test(value);
    if (LETS_OFF.test(key)) return !/^(false$|!)/i.test(value);
    return /^(off|allow)$/.test(value) || (replaced.has(key) && !CHOOSES.test(name));
  };
  return added.every(addsStrictness) && removed.every(dropsLeniency);
}
