import { chainOf, constantTruth, isValue, type Syntax, wordsIn } from './syntax.js';

/** How much an assertion pins down, from nothing to one value. */
export const STRENGTH = { nothing: 0, exists: 1, truthy: 2, partial: 3, exact: 4 } as const;

/** What one assertion says, in terms that hold across languages and frameworks. */
export interface Claim {
  strength: number;
  /** The tokens of what is examined, and of what it is held against. */
  subject: string[];
  expected: string[];
  /** A tolerance or a bound. The higher, the more passes. */
  slack?: number;
  throws?: boolean;
  /** It says that something is not among the subject's parts. */
  isDenial?: boolean;
  /** It says that the subject is null or empty. */
  isAbsence?: boolean;
  /** It is made by a function that we cannot see into, which may check any amount. */
  isOpaque?: boolean;
  /** It holds two values against each other in a way that we don't know, which may be as strict as any. */
  isRelation?: boolean;
  /** It only guards the way to what the test is about, as `if err != nil` does. */
  isIncidental?: boolean;
  /** It says only that the code with these tokens throws nothing, as running that code does. */
  mustRun?: string[];
}

const NOISE = /^(assert_?|should_?|must_?)?(that)?(to_?)?(be_?|have_?|is_?|has_?)?(been)?/;
const RELATIONS = {
  truth: /^(|ok|true|truthy|assert)$/,
  falsehood: /^(false|falsy|notok)$/,
  absent: /^(null|nil|none|undefined|empty|zero|nan|absent|noerror|iferror|nomoreinteractions)$/,
  exists:
    /^(defined|exists?|some|present|instance(of)?|type(of)?|an?|attr|callable|array|function|object|string|number)$/,
  throws: /^(throws?|thrown|raises|rejects|panics|error$|err$|warns|exception)/,
  close: /close|almost|approx|indelta|inepsilon|within/,
  above: /^(greater|above|gte?$|least|atleast|positive)/,
  below: /^(less|below|lte?$|most|atmost|negative)/,
  exact:
    /equal|^(eq|eql|same|exactly|strictsame|deep)|snapshot|called\w*with|containsexactly|elementsmatch|countequal|erroris/,
};
const PARTIAL =
  /contain|includ|match|regex|start|end|fix$|like|s(ub|uper)|propert|key|member|^(one|any|some)of|satisf|between|range|^in|^string|called/;
const ANYTHING = /^(any|anything|ANY|Anything|any[A-Z]\w*|\w+Containing|stringMatching)$/;
const TYPE_OF = /^(typeof |type\()|\.(getClass\(\)|constructor|__class__)/;
const SOUNDS_LIKE_EQUALITY = /equal|equiv|similar|same|identical|compare|^eq|_eq/i;
const BROAD_ERROR = /^(Exception|BaseException|Throwable|Error|RuntimeException|class)$/;

const numberIn = (node: Syntax | undefined): number | undefined => {
  const value = Number(node?.text.replace(/^\w+ *= *|_|[fdL]$/g, '') ?? Number.NaN);
  return Number.isNaN(value) ? undefined : value;
};
const isPlain = (node: Syntax): boolean => node.tokens.every(isValue);
const isNull = (node: Syntax | undefined): boolean => /^(null|None)$/.test(node?.tokens.join() ?? '');
const isError = (node: Syntax): boolean => /^(\w*[eE]rr(or)?\d*|ok)$/.test(node.text);

export function claim(
  strength: number,
  subject: Syntax | undefined,
  expected: Syntax[] = [],
  more?: Partial<Claim>,
): Claim {
  const tokens = expected.flatMap((node) => node.tokens);
  const isIdle =
    subject !== undefined && isPlain(subject) && expected.every(isPlain) && !/\$\{|^f["']/.test(subject.text);
  return { strength: isIdle ? STRENGTH.nothing : strength, subject: subject?.tokens ?? [], expected: tokens, ...more };
}

/** Frameworks disagree on which side of an equality is the expected one. */
function sides(one: Syntax, other: Syntax): [Syntax, Syntax] {
  const likeness = (node: Syntax): number => {
    if (isPlain(node)) return 3;
    if (/^(\w+\.)?(want|exp)|^[[{]|^vec!|approx\(/i.test(node.text)) return 2;
    return /^(\w+(\.|::))?[A-Z][A-Z_\d]+$|^\w+\.Status[A-Z]\w*$/.test(node.text) ? 1 : 0;
  };
  return likeness(one) > likeness(other) ? [other, one] : [one, other];
}

/** That a mock was called at all, in the words of any library. */
function wasCalled(count: Syntax): Claim | undefined {
  const rest = /\.(mock\.calls\.length|(mock\.)?callCount(\(\))?|call_count)$/.exec(count.text)?.[0];
  return rest
    ? { strength: STRENGTH.truthy, subject: count.tokens.slice(0, -wordsIn(rest).length), expected: [] }
    : undefined;
}

function equality(one: Syntax, other: Syntax, holds: boolean): Claim[] {
  const [subject, expected] = sides(one.bare, other.bare);
  if (/^(true|false)$/.test(expected.tokens.join()))
    return claimsOf(subject, holds === (expected.tokens[0] === 'true'), true);
  if (subject.text === expected.text) return [claim(STRENGTH.nothing, subject)];
  const called = !holds && expected.text === '0' && wasCalled(subject);
  if (called) return [called];
  if (!holds) return [claim(STRENGTH.exists, subject, [expected], { throws: isError(subject) && isNull(expected) })];
  if (isNull(expected) && isError(subject)) return [claim(STRENGTH.exists, subject, [], { isIncidental: true })];
  if (TYPE_OF.test(subject.text)) return [claim(STRENGTH.exists, subject, [expected])];
  if (TYPE_OF.test(expected.text)) return [claim(STRENGTH.exists, expected, [subject])];
  const approximation = chainOf(expected).find(({ name }) => name === 'approx')?.args;
  if (approximation) {
    return [claim(STRENGTH.exact, subject, approximation.slice(0, 1), { slack: numberIn(approximation[1]) ?? 1e-6 })];
  }
  const isLoose = expected.tokens.some(
    (token) => ANYTHING.test(token) && (token !== 'any' || /\bany\(/.test(expected.text)),
  );
  return [claim(isLoose ? STRENGTH.partial : STRENGTH.exact, subject, [expected])];
}

function membership(part: Syntax, whole: Syntax, holds: boolean): Claim {
  if (isPlain(whole) && !isPlain(part)) return claim(STRENGTH.partial, part, [whole]);
  return claim(STRENGTH.partial, whole, [part], { isDenial: !holds });
}

function bound(lower: Syntax, upper: Syntax, orEqual: boolean): Claim {
  const [floor, ceiling] = [numberIn(lower), numberIn(upper)];
  if (floor === undefined) return claim(STRENGTH.partial, lower, [upper], { slack: ceiling });
  const called = floor === (orEqual ? 1 : 0) && wasCalled(upper);
  if (called) return called;
  const isCount = /\b(len|length|size|count|Len)\b/.test(upper.text);
  if (isCount && (floor < 0 || (floor === 0 && orEqual))) return claim(STRENGTH.nothing, upper);
  return claim(isCount && floor === 0 ? STRENGTH.exists : STRENGTH.partial, upper, [lower], { slack: -floor });
}

/** What it says to assert that `condition` holds, or that it does not. */
export function claimsOf(condition: Syntax, holds: boolean, isExact = false): Claim[] {
  const node = condition.bare;
  const [left, right] = node.children;
  if (constantTruth(node) === holds || (node.type === 'tuple' && holds)) return [claim(STRENGTH.nothing, node)];
  if (constantTruth(node) === !holds) return [failure()];
  if (left && /^(not_operator|unary_expression)$/.test(node.type) && /^(!|not)$/.test(node.operator)) {
    return claimsOf(left, !holds);
  }
  if (left && right && /^(binary_expression|(boolean|comparison)_operator)$/.test(node.type)) {
    const { operator } = node;
    if (/^(&&|and|\|\||or)$/.test(operator)) {
      const parts = [...claimsOf(left, holds), ...claimsOf(right, holds)];
      return /^(&&|and)$/.test(operator) === holds ? parts : [claim(STRENGTH.truthy, node)];
    }
    if (/^(===?|is|!==?|is not)$/.test(operator)) {
      // `cmp.Diff(a, b) != ""` and its like need no more care: they are equalities too.
      return equality(left, right, /^(===?|is)$/.test(operator) === holds);
    }
    if (/^[<>]=?$/.test(operator)) {
      const orEqual = operator.endsWith('=') === holds;
      return [operator.startsWith('<') === holds ? bound(left, right, orEqual) : bound(right, left, orEqual)];
    }
    if (/^(not )?in$/.test(operator)) return [membership(left, right, (operator === 'in') === holds)];
  }
  if (node.type === 'instanceof_expression' || node.operator === 'instanceof') {
    return [claim(STRENGTH.exists, left, right && [right])];
  }
  const links = chainOf(node);
  const { name = '', args } = links.at(-1) ?? {};
  const isPackage = /^(strings|bytes|reflect|errors|slices|maps|cmp|Objects|Arrays|re|math)$/.test(
    links[0]?.name ?? '',
  );
  const operands = [...(isPackage ? [] : links.slice(-2, -1).map((link) => link.node)), ...(args ?? [])];
  const [first, second] = operands;
  if (args && first && second && /^(equals?|eq|deepequal|is)$/i.test(name)) return equality(first, second, holds);
  // Such as `_.isEqual(a, b)`, whose owner is no operand.
  if (args?.[0] && args[1] && /^(is|are|deep)(deep)?(strict)?equals?$|^(array|deep)_equal$/i.test(name))
    return equality(args[0], args[1], holds);
  if (args && /^(isinstance|hasattr|callable|isArray|is_some|is_ok|isPresent)$/.test(name) && holds) {
    return [claim(STRENGTH.exists, first, operands.slice(1))];
  }
  if (args && first && !second && /^is_?(none|null|nil|empty|zero)$/i.test(name))
    return [claim(holds ? STRENGTH.exact : STRENGTH.exists, first, [], { isAbsence: holds })];
  if (args && /^(is_err|is_ok)$/.test(name)) return [claim(STRENGTH.truthy, first, [], { throws: true })];
  if (second && name === 'test' && first?.type === 'regex')
    return [claim(STRENGTH.partial, second, [first], { isDenial: !holds })];
  if (args && second && /contain|includes|^partial|(starts|ends)_?with|^has(pre|suf)fix|match|search/i.test(name)) {
    return [claim(STRENGTH.partial, first, operands.slice(1), { isDenial: !holds })];
  }
  const strength = holds && !isExact ? STRENGTH.truthy : STRENGTH.exact;
  const isRelation = holds && args !== null && operands.length > 1 && SOUNDS_LIKE_EQUALITY.test(name);
  return [claim(strength, node, [], { isIncidental: isError(node), isRelation })];
}

/** Reaching this point fails the test. */
export const failure = (): Claim => ({ ...throwing([], []), isIncidental: true });

/** A claim that something throws. It is the stronger for naming the error, and again for naming its message. */
export function throwing(subject: string[], details: string[]): Claim {
  const expected = details.filter((token) => !BROAD_ERROR.test(token));
  const strength = expected.length > 0 ? STRENGTH.partial : STRENGTH.truthy;
  return { strength, subject, expected, throws: true };
}

/** What a matcher such as `toBe`, `assertIn` or `NotNil` says of its operands. */
export function claimsOfMatcher(matcher: string, operands: Syntax[], isNegated: boolean): Claim[] {
  const words = matcher.replace(/_/g, '').toLowerCase();
  const [subject, expected, third] = operands;
  const stem = words.replace(NOISE, '');
  const isNot = /^(doesnot|not(?!ok)|ne$)/.test(stem);
  const relation = stem.replace(/^(doesnot|not(?!ok))(be|have)?|^ne$/, '');
  const holds = isNegated === isNot;
  const is = (name: keyof typeof RELATIONS): boolean => RELATIONS[name].test(relation);

  if (relation === 'fail') return [failure()];
  // tap's `t.error` asserts that there is none.
  if (matcher === 'error' || matcher === 'ifError')
    return [claim(STRENGTH.exists, subject, [], { isIncidental: true })];
  if (is('throws')) {
    if (!holds) return [claim(STRENGTH.exists, subject, [], { isIncidental: true, mustRun: subject?.tokens })];
    const action = operands.find((node) => node.isFunction) ?? (/^(raises|warns)/.test(relation) ? undefined : subject);
    // testify's `Error` takes only a message of its own, and `pytest.raises` may be given the call to make.
    const isDetail = (node: Syntax, at: number): boolean =>
      node !== action &&
      relation !== 'error' &&
      (at === 0 || !/^(raises|warns)$/.test(relation) || node.text.startsWith('match'));
    const details = operands.filter(isDetail).flatMap((node) => node.tokens);
    if (details.join() === 'null') return [];
    return [throwing(action?.tokens ?? [], details)];
  }
  if (!subject) return [claim(STRENGTH.partial, subject)];
  const isBareEquality = relation === '' && /(be|is|isnot|ne|^not)$/.test(words);
  if (expected && (isBareEquality || (is('exact') && !is('close') && !is('above') && !is('below')))) {
    const slack = numberIn(third);
    return equality(subject, expected, holds).map((made) => (slack === undefined ? made : { ...made, slack }));
  }
  if (is('truth') || is('falsehood')) return claimsOf(subject, holds === is('truth'));
  if (is('absent') && holds && (isError(subject) || relation.endsWith('error'))) {
    return [claim(STRENGTH.exists, subject, [], { isIncidental: true })];
  }
  if (is('absent')) return [claim(holds ? STRENGTH.exact : STRENGTH.exists, subject, [], { isAbsence: holds })];
  if (is('exists')) {
    // Not to be of some type leaves nearly every value, and not to exist leaves one.
    const isOfType = expected !== undefined && /^(instance|type)/.test(relation);
    return [claim(holds || isOfType ? STRENGTH.exists : STRENGTH.exact, subject, expected && [expected])];
  }
  if (expected && is('close')) {
    const [examined, target] = sides(subject, expected);
    const given = numberIn(third);
    const countsDigits = /^(tobecloseto|assertalmostequal)$/.test(words) && !third?.text.startsWith('delta');
    const slack = countsDigits ? 10 ** -(given ?? (words.startsWith('to') ? 2 : 7)) : given;
    return [claim(STRENGTH.exact, examined, [target], { slack })];
  }
  if (expected && (is('above') || is('below'))) {
    const orEqual = /equal|least|most|te$/.test(relation) === holds;
    return [is('below') === holds ? bound(subject, expected, orEqual) : bound(expected, subject, orEqual)];
  }
  if (expected && relation === 'in') return [membership(subject, expected, holds)];
  if (/^called$/.test(relation) && holds) return [claim(STRENGTH.truthy, subject)];
  const isExact = is('exact') || /^(length|len|size|called(times|once)?)$/.test(relation);
  const isRelation = holds && expected !== undefined && !isExact && !PARTIAL.test(relation);
  const strength = isExact || (relation === 'property' && third) ? STRENGTH.exact : STRENGTH.partial;
  return [claim(strength, subject, operands.slice(1, 3), { isDenial: !holds, isRelation })];
}

export function isMatcher(name: string): boolean {
  const stem = name.replace(/_/g, '').toLowerCase().replace(NOISE, '');
  const relation = stem.replace(/^(doesnot|not(?!ok))|^ne$/, '');
  const others = /^(in|fail|len|match(es)?|regexp?|contains|includes?|like|subset|elementsmatch)f?$/;
  return others.test(relation) || Object.values(RELATIONS).some((pattern) => pattern.test(relation));
}
