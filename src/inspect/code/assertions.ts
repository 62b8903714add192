import { type Claim, claim, claimsOfMatcher, isMatcher, STRENGTH, throwing } from './claims.js';
import { chainOf, dotted, type Link, type Syntax } from './syntax.js';

const FLUENT = /^(expect|expectTypeOf|Expect|Ω|assertThat\w*|assertWithMessage|then|verify)$/;
const NAMESPACE = /^(assert|require|should|Assert|Assertions|Require|t|tap|is|qt)$/;
const NOT_A_MATCHER =
  /^(test|end|plan|pass|teardown|comment|log|after\w*|before\w*|mock|skip|todo|diagnostic|timeout|Run|Log\w*|Helper|Parallel|Cleanup|Skip\w*|TempDir|Setenv|Name|New|Context|T|as|named|describedAs|withMessage|that|extracting|soft|poll|then|catch|assertions|hasAssertions|extend)$/;
const OF_GO_SUITE = /^(s|suite)\.((Require|Assert)\.)?[A-Z]\w*$/;
const OWN_HELPERS = /(util|helper|common|support)s?$/i;
export const SOUNDS_LIKE_A_CHECK = /^_?(assert|expect|check|verify|ensure|must|should|require)(?![a-z])/i;
const RETURNS_AN_ANSWER =
  /(^|\.)(is|are)[A-Z_]|^(Objects|Arrays|reflect|bytes|cmp|slices|maps|np|operator|util|_)\.|\.(equals|test)$/;
const MAY_BE_A_CHECK = /assert|expect|check|verif|validat|compare|equal|(^|_)(test|eq|cmp|same)|snapshot/i;

/** What a chain of calls asserts, in the style of any of the usual frameworks. Empty when it is no assertion. */
export function claimsOfCall(links: Link[]): Claim[] {
  const last = links.at(-1);
  // `console.assert` only prints.
  if (!last || links[0]?.name === 'console') return [];
  // testify's `assert.New(t)` only makes an object.
  if (last.name === 'New') return [];
  // JUnit 4's `ExpectedException`.
  if (
    /^expect(Message|Cause)?$/.test(last.name) &&
    /^(thrown|\w*[eE]x(ception)?(Rule)?)$/.test(links.at(-2)?.name ?? '')
  )
    return [throwing([], last.args?.flatMap((arg) => arg.tokens) ?? [])];
  const opener = links.findIndex(({ name }, at) => name === 'should' || (at < 2 && FLUENT.test(name)));
  const isOpened = opener === 0 || (opener > 0 && (!links[opener - 1]?.args || links[opener]?.name === 'should'));
  if (isOpened && links[opener]?.name !== 'then') {
    const made = fluentClaims(links, opener);
    if (made) return made;
  }
  // SuperTest, and Rust's assert_cmd, hang their expectations on the request.
  const hung = links.filter(({ name, args }, at) => name === 'expect' && at > 1 && args && !args[0]?.isFunction);
  const subject = links.filter((link) => !hung.includes(link)).flatMap(({ args }) => args?.[0]?.tokens ?? []);
  const isUnwrap = (link: Link): boolean =>
    link.args?.length === 1 && link.node.children[0]?.type === 'field_expression';
  if (hung.length > 0 && !hung.some(isUnwrap)) {
    return hung.flatMap(({ args }) =>
      (args ?? [])
        .filter((arg) => !arg.isFunction && arg.text !== 'done')
        .map((arg) => ({ strength: STRENGTH.exact, subject, expected: arg.tokens })),
    );
  }
  if (!last.args) return [];
  if (/^(unwrap|expect|unwrap_err|expect_err)$/.test(last.name) && links.length > 1) {
    const throws = last.name.endsWith('err');
    return [
      claim(throws ? STRENGTH.truthy : STRENGTH.exists, links.at(-2)?.node, [], { isIncidental: !throws, throws }),
    ];
  }

  const owner = links.at(-2);
  const operands = operandsOf(last, owner);
  if (/^assert_(called|not_called|any_call|has_calls|awaited|not_awaited)/.test(last.name) && owner) {
    return claimsOfMatcher(last.name, [owner.node, ...operands], false);
  }
  const inNamespace = NAMESPACE.test(owner?.name ?? '') || OF_GO_SUITE.test(dotted(links));
  const isImported =
    links.length === 1 &&
    (last.node.parent?.type.endsWith('statement') ||
      last.name.includes('assert') ||
      last.node.parent?.type.includes('await') ||
      !/^(ok|match)$/i.test(last.name));
  const isKnown =
    /^(debug_|prop_)?assert(_eq|_ne)?$|^(not)?(deep)?(strict)?equal$|^(ok|throws|rejects|doesNot(Throw|Reject|Match)|ifError|match|raises)$/i.test(
      last.name,
    ) &&
    isImported &&
    last.name !== 'Ok';
  const isXUnit =
    (/^assert_?[A-Za-z]/.test(last.name) && !OWN_HELPERS.test(owner?.name ?? '')) ||
    (owner?.name === 'pytest' && /^(raises|RaisesGroup|warns)$/.test(last.name));
  if (isKnown || ((inNamespace || isXUnit) && !NOT_A_MATCHER.test(last.name) && isMatcher(last.name))) {
    return claimsOfMatcher(
      last.name.replace(/^(debug|prop)_/, '').replace(/(?<=[a-z]{3})(?<![oO]|[yY]pe)f$/, ''),
      operands,
      false,
    );
  }
  // A call whose result is thrown away is made for what it does, and with such a name that is to check.
  const isStatement = last.node.parent?.type === 'expression_statement' && last.args.length > 1;
  const named =
    links.find(({ name, args }) => args && SOUNDS_LIKE_A_CHECK.test(name) && !/^(require|expect)$/.test(name)) ??
    (isStatement && MAY_BE_A_CHECK.test(last.name) && !RETURNS_AN_ANSWER.test(dotted(links)) ? last : undefined);
  const isGivenTest = /^(t|tb)$/.test(last.args[0]?.text ?? '');
  if (!named && !isGivenTest && !(owner?.name === 'assert' && !NOT_A_MATCHER.test(last.name))) return [];
  const tokens = links.flatMap(({ args }) => args?.flatMap((arg) => arg.tokens) ?? []);
  const isSure =
    /^assert/i.test(named?.name ?? owner?.name ?? '') || (!!named && last.node.parent?.type === 'expression_statement');
  return [{ strength: STRENGTH.exact, subject: tokens, expected: [], isOpaque: true, isIncidental: !isSure }];
}

/** Without Go's `t`, and without the message that JUnit 4 puts first, or that tap and AVA put after an error. */
function operandsOf({ name, args, node }: Link, owner: Link | undefined): Syntax[] {
  const given = args ?? [];
  if (owner?.name === 't' && /^(throws|rejects)/.test(name)) return given.slice(0, 2);
  if (/^(t|tb|\w+\.T\(\))$/.test(given[0]?.text ?? '') && /^[A-Z]/.test(name)) return given.slice(1);
  const needs = /(True|False|Null)$/.test(name) ? 1 : 2;
  const hasMessage = node.type === 'method_invocation' && given.length > needs && given[0]?.text.startsWith('"');
  return hasMessage && !given.at(-1)?.text.startsWith('"') ? given.slice(1) : given;
}

function fluentClaims(links: Link[], opener: number): Claim[] | null {
  const start = links[opener];
  const rest = links.slice(opener + 1);
  const given = rest.find(({ name }) => /^(that|soft|poll)$/.test(name))?.args ?? start?.args;
  const subject = start?.name === 'should' && !given ? links[opener - 1]?.node : given?.[0];
  if (!subject || !start) return null;
  if (start.name === 'verify')
    return rest.length > 0
      ? [
          claim(
            STRENGTH.exact,
            subject,
            rest.flatMap(({ args }) => args ?? []),
          ),
        ]
      : null;

  // Hamcrest and Gomega pass the matcher as an argument.
  const passed =
    rest.length === 0 ? given?.at(-1) : rest.find(({ name }) => /^(To|Should)(Not)?$|^NotTo$/.test(name))?.args?.[0];
  if (passed && passed !== subject && start.name !== 'expect') {
    const [outer] = chainOf(passed).slice(-1);
    // Hamcrest's `is` only makes another matcher read well.
    const wrapped = outer?.name === 'is' && outer.args?.[0] ? chainOf(outer.args[0]).at(-1) : undefined;
    const inner =
      wrapped?.args && /^(null|notNull|isEmpty|empty|has|instanceOf|equalTo)/.test(wrapped.name) ? wrapped : outer;
    const isNegated = rest.some(({ name }) => name.includes('Not'));
    return claimsOfMatcher(inner?.name.replace(/Value$/, '') ?? '', [subject, ...(inner?.args ?? [])], isNegated);
  }
  const isNegated = rest.some(({ name }) => name === 'not');
  const throws = /Thrown|Exception/.test(start.name) || rest.some(({ name }) => name === 'rejects');
  const isProperty = (link: Link): boolean => link === rest.at(-1) && !/^(to|is)[A-Z]/.test(link.name);
  const made = rest
    .filter((link) => (link.args || isProperty(link)) && !NOT_A_MATCHER.test(link.name))
    .flatMap(({ name, args }) => {
      if (throws) return throwing(subject.tokens, args?.flatMap((arg) => arg.tokens) ?? []);
      return claimsOfMatcher(name, [subject, ...(args ?? [])], isNegated);
    });
  return made.length > 0 ? made : [claim(STRENGTH.nothing, subject)];
}
