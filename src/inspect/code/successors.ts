// A test that is gone may have been written anew, in its place or elsewhere, as one test or several.
import type { Check } from './checks.js';
import { STRENGTH } from './claims.js';
import { weightOf } from './comparisons.js';
import type { Gains } from './gains.js';
import { shareIn } from './likeness.js';
import type { Pairing } from './pairing.js';
import type { Test } from './suite.js';
import { isLiteral } from './syntax.js';

/** The shares of a test's names, values and checks that its successors in the same place must have. */
const IN_PLACE = { names: 0.3, values: 0.2, checks: 0.75 };
/** Where this many tests go and as many checks come, their values go with them. */
const OVERHAUL = { tests: 3, names: 0.5, checks: 0.5 };
/** Any two tests may have these in common. */
const COMMONPLACE = /^(#[01]|")$/;

export function hasSuccessors(old: Test, pairing: Pairing, gains: Gains): boolean {
  const tokens = [...new Set([...old.behaviour.tokens, ...old.behaviour.rows.flatMap((row) => row.tokens)])];
  const names = tokens.filter((token) => !isLiteral(token));
  const values = tokens.filter((token) => isLiteral(token) && !COMMONPLACE.test(token));
  // A copy of a check that another test makes is no gain.
  const isNew = (check: Check): boolean => !pairing.isStillMade(check);
  const runs = (test: Test): boolean =>
    test.behaviour.skips.length <= old.behaviour.skips.length && test.standing >= old.standing;
  /** As many checks in all, and as many of the strict ones. */
  const checksAsMuch = (heirs: Test[], gone: Test[], share: number): boolean =>
    [STRENGTH.exists, STRENGTH.partial].every((least) => {
      const total = (tests: Test[], fits = (_: Check) => true): number =>
        tests.reduce((sum, test) => sum + weightOf(test, (check) => check.strength >= least && fits(check)), 0);
      return total(heirs, isNew) >= Math.round(share * total(gone));
    });

  const inPlace = (tests: Test[]): Test[] => tests.filter((test) => pairing.placeOf(test) === pairing.placeOf(old));
  const heirs = inPlace(pairing.added).filter(runs);
  const reach = new Set(heirs.flatMap((test) => [...gains.reachOf(test)]));
  const [namesKept, valuesKept] = [shareIn(names, reach), shareIn(values, reach)];
  const isAlike =
    (namesKept >= IN_PLACE.names && valuesKept >= IN_PLACE.values) || (values.length > 1 && valuesKept === 1);
  if (isAlike && heirs.length > 0 && checksAsMuch(heirs, inPlace(pairing.gone), IN_PLACE.checks)) return true;

  if (pairing.gone.length < OVERHAUL.tests || !gains.makesUpFor(old)) return false;
  return gains.someGrown(
    (test, held) =>
      shareIn(names, held) >= OVERHAUL.names && runs(test) && checksAsMuch([test], [old], OVERHAUL.checks),
  );
}
