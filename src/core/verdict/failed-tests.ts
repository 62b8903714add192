// Which tests a runner's own output names as failed. Only a whole list can show that no failure is new.

export interface FailedTests {
  /** With their files and suites where the runner gives them, and with no times or line numbers. */
  names: string[];
  /** By the runner's totals, which leave out such failures as a file that does not load. */
  count: number;
  /** The runner stopped before the end of the suite, so the tests after that point are unknown. */
  cutShort: boolean;
}

type Reader = (output: string) => Omit<FailedTests, 'cutShort'>;

/** pytest, Cargo, Go and pnpm, in that order. */
const STOPPED_EARLY =
  /^!+ (stopping after \d+ fail|Interrupted: )|^error: (could not compile|test failed, to rerun pass(?![\s\S]*\d+ targets? failed))|^panic: |ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL/m;

/** Null unless the output names every failure that it counts, and at least one. */
export function readFailedTests(output: string): FailedTests | null {
  const found = [nodeRunner, vitestAndJest, mocha, pytest, unittest, go, cargo].map((read) => read(output));
  const names = found.flatMap((each) => each.names);
  if (names.length === 0 || found.some((each) => each.names.length < each.count)) return null;
  return { names, count: found.reduce((sum, { count }) => sum + count, 0), cutShort: STOPPED_EARLY.test(output) };
}

/** pnpm and Turborepo run packages side by side, and begin each line with the package's name. */
export function byPackage(output: string): string {
  const packages = new Map<string, string[]>([['', []]]);
  for (const line of output.split('\n')) {
    const [, prefix = '', rest = line] = /^([\w@./-]+[ :]test[\w:-]*):(?: |$)(.*)/.exec(line) ?? [];
    if (!packages.get(prefix)?.push(rest)) packages.set(prefix, [rest]);
  }
  return [...packages.values()].flat().join('\n');
}

function captures(output: string, pattern: RegExp): string[] {
  return [...output.matchAll(pattern)].map(([, text = '']) => text);
}

function total(output: string, pattern: RegExp): number {
  return captures(output, pattern).reduce((sum, digits) => sum + Number(digits), 0);
}

/** A test that fails only through its subtests is left out, or two flaky subtests would make one steady failure. */
const nodeRunner: Reader = (output) => {
  const names: string[] = [];
  const suites: string[] = [];
  const entry = /^( *)(?:# Subtest: (.*)|not ok \d+(?: -)? (.*)((?:\n\1 {2}\S.*)*))/gm;
  for (const [, indent = '', suite, name = '', details = ''] of output.matchAll(entry)) {
    const depth = Math.floor(indent.length / 4);
    if (suite !== undefined) suites.splice(depth, suites.length, suite);
    else if (!/ # TODO/.test(name) && !details.includes("failureType: 'subtestsFailed'"))
      names.push([...suites.slice(0, depth), name].join(' > '));
  }
  const summaries = output.split(/^✖ failing tests:$/m).slice(1);
  for (const summary of summaries)
    names.push(...captures(summary.split(/^ℹ tests /m)[0] ?? '', /^✖ (.+?)(?: \([\d.]+ms\))?$/gm));
  const counted = total(output, /^[#ℹ] fail (\d+)$/gm);
  return { names, count: names.length > 0 ? Math.min(counted, names.length) : counted };
};

const vitestAndJest: Reader = (output) => {
  const names = captures(output, /^ FAIL {2}(.+ (?:> .+|\[ .+ \]))$/gm);
  names.push(...Array<string>(total(output, /^ +Errors +(\d+) errors?$/gm)).fill('an unhandled error'));
  let file = '';
  const once = output.replace(/^Summary of all failing tests$[\s\S]*?^Test Suites:/gm, '');
  for (const [, path, name] of once.matchAll(/^ ?(?:FAIL|PASS) +(.+?)(?: \([\d.]+ m?s.*\))?$|^ {2}● (.+)$/gm)) {
    if (path) file = path;
    else if (file && name !== 'Console') names.push(`${file} > ${name?.replaceAll(' › ', ' > ')}`);
  }
  return { names, count: total(output, /^\s*Tests:?\s+(\d+) failed/gm) };
};

const mocha: Reader = (output) => {
  const accounts = output.split(/^ {2}\d+ failing$/m).slice(1);
  const titles = accounts.flatMap((account) => captures(account, /^ {2}\d+\) ((?:.+\n){0,20}?.*):$/gm));
  return { names: titles.map((title) => title.replace(/\n +/g, ' > ')), count: total(output, /^ {2}(\d+) failing$/gm) };
};

const pytest: Reader = (output) => {
  const summaries = output.split(/^=+ short test summary info =+$/m).slice(1);
  const totals = captures(output, /^=* ?(\d+ \w+(?:, \d+ [\w ]+)*) in [\d.]+s/gm).join();
  return {
    names: summaries.flatMap((summary) =>
      captures(summary, /^(?:FAILED|ERROR|SUBFAIL\S*) ([^[\n]+?(?:\[.*?\])?)(?: - .*)?$/gm),
    ),
    count: total(totals, /(\d+) failed/g),
  };
};

const unittest: Reader = (output) => ({
  names: captures(output, /^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.+)$/gm),
  count: total(captures(output, /^FAILED \((.*)\)$/gm).join(), /(?<!expected )(?:failures|errors)=(\d+)/g),
});

/** A package's name follows its tests. One that fails with no failed test, as when it does not build, is named alone. */
const go: Reader = (output) => {
  const names: string[] = [];
  let tests: string[] = [];
  for (const [, test, name = ''] of output.matchAll(/^ *--- FAIL: (\S+)|^FAIL\t(\S+)/gm)) {
    if (test) {
      tests.push(test);
      continue;
    }
    const leaves = tests.filter((each) => !tests.some((other) => other.startsWith(`${each}/`)));
    names.push(...(leaves.length > 0 ? leaves.map((each) => `${name} > ${each}`) : [name]));
    tests = [];
  }
  return { names, count: output.match(/^--- FAIL: /gm)?.length ?? 0 };
};

const cargo: Reader = (output) => {
  const lists = captures(output, /^failures:\n((?: {4}.+\n)+)\ntest result: /gm);
  return {
    names: lists.flatMap((list) => captures(list, /^ {4}(.+?)(?: \(line \d+\))?$/gm)),
    count: total(output, /^test result: FAILED\. \d+ passed; (\d+) failed/gm),
  };
};
