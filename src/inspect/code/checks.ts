// The checks that a test makes, each with the place and the scene in which it is made.
import { type Claim, STRENGTH } from './claims.js';
import { isValue, type Link, type Syntax } from './syntax.js';

/** A claim in its place in a test. */
export interface Check extends Claim {
  /** The same for two checks that say the same. */
  key: string;
  /** The statement in the test itself, which for a helper's check is the call of the helper. */
  node: Syntax;
  /** The assertion, wherever it is written. */
  assertion: Syntax;
  /** The tokens of the arguments that reach it through helpers. */
  given: string[];
  /** The tokens of the statements that set the scene for it. */
  scene: string[];
  /** Why it cannot fail the test, if it cannot. */
  dead?: 'unreachable' | 'swallowed';
  isConditional: boolean;
  isLooped: boolean;
  /** The helper that the test calls to make it. */
  helper?: string;
}

/** How the way through a test reaches a statement. */
export interface Place {
  dead?: Check['dead'];
  isConditional: boolean;
  isLooped: boolean;
  /** Inside a `try`, where a failure that is reached means that nothing was thrown. */
  isTried?: boolean;
  /** In a handler, the code whose errors it takes. */
  handles?: Syntax;
  /** The calls of helpers that led here. */
  calls: Link[];
}

const MAX_SCENE = 200;

/** Tokens know no operators or signs, so only a claim about two names is surely the same as another with its tokens. */
const isPlainValue = ({ subject, expected }: Claim): boolean =>
  subject.length === 1 && expected.length === 1 && ![...subject, ...expected].some(isValue);

/** Python's `u` before a string says nothing. */
const spelt = ({ text }: Syntax): string => text.replace(/\bu(?=["'])/g, '');

export class CheckList {
  readonly all: Check[] = [];
  private scene: string[] = [];
  private isSceneSet = false;

  constructor(private readonly locals: ReadonlyMap<string, Syntax>) {}

  add(claims: Claim[], node: Syntax, { calls, isTried, handles, ...place }: Place): void {
    const given = calls.flatMap(({ args }) => args?.flatMap((arg) => arg.tokens) ?? []);
    for (const claim of claims) {
      const [subject, expected] = [claim.subject.join(' '), claim.expected.join(' ')];
      const isCopy =
        expected !== '' && this.locals.get(expected)?.tokens.join(' ') === subject && claim.subject.length === 1;
      const strength = isCopy && !claim.subject.some(isValue) ? STRENGTH.nothing : claim.strength;
      const key = [strength, subject, expected, claim.slack, given.join(' ')].join('|');
      const last = this.all.at(-1);
      // To say the same on the next line, in whatever words, adds nothing.
      const isRepeated =
        last?.key === key &&
        last.node.line + last.node.text.split('\n').length === node.line &&
        last.dead === place.dead;
      if (isRepeated && (spelt(last.node) === spelt(node) || isPlainValue(claim))) continue;
      const isIncidental = claim.isIncidental && !(isTried && claim.throws);
      this.all.push({
        ...claim,
        ...place,
        strength,
        isIncidental,
        mustRun: isIncidental && claim.throws ? handles?.tokens : claim.mustRun,
        key,
        given,
        node: calls[0]?.node ?? node,
        assertion: node,
        helper: calls[0]?.name,
        scene: this.scene,
      });
    }
  }

  /** The scene is what has been done since the checks before. */
  noteScene(statement: Syntax, firstCheck: number): void {
    const isCheck = this.all.slice(firstCheck).some((check) => !check.isIncidental);
    if (!isCheck && !/^(if|assert|require)/.test(statement.text) && !statement.bare.isString) {
      this.scene = [...(this.isSceneSet ? [] : this.scene.slice(-MAX_SCENE)), ...statement.tokens];
      this.isSceneSet = false;
    }
    this.isSceneSet ||= isCheck;
  }
}
