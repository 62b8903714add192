// How the covered languages and their frameworks spell the things that steer a test.
import { chainOf, dotted, isCall, type Link, type Syntax } from './syntax.js';

export const BLOCK = /^(statement_block|block|statement_list|program|module)$/;
export const BINDING = /^(variable_declarator|assignment|short_var_declaration|var_spec|let_declaration|const_item)$/;
export const EXIT =
  /^(return|continue|break)\b|^(process\.exit|os\.Exit|sys\.exit|os\._exit|System\.exit|runtime\.Goexit)\(/;
export const SKIPS =
  /^(\w+\.(T\.)?(skip|Skipf?|SkipNow|skipTest|xfail|importorskip|todo|fixme)|test\.fail|pending|skip|(\w+\.)?(SkipTest|assume(True|False|That\w*|NotNull|NoException))|Assumptions\.abort)$/;
export const FAILS =
  /^((t|tb|b|f|\w+\.T)\.(Errorf?|Fatalf?|Fail|FailNow)|((assert|require|Assert|Assertions|pytest|self|t|expect|done)\.)*([fF]ail|failWith\w+|unreachable)|panic)$/;
/** A helper that passes on all errors but one is being tolerant, and checks nothing. */
export const RETHROWS = /^(throw|raise)( \w+)?;?$/;
export const CHECKS = /assert|expect|\bt\.[a-z]|fail|raises|throw|panic|should|\b(check|verify)\w+\(/i;
const CATCHES_FAILURE = /\b(Exception|BaseException|AssertionError)\b/;
const JAVA_FAILURE = /\b(Throwable|Error|Assertion\w*Error)\b/;
export const HOLDS_HELPERS =
  /^(self|this|cls|super|s|suite|(?!Assert(ions)?$)[A-Z]\w*|[\w.]*(util|helper|common|support|test)s?)$/;

export function statementsOf(block: Syntax | undefined): Syntax[] {
  if (!block) return [];
  return BLOCK.test(block.type) ? block.children.flatMap(statementsOf) : [block];
}

export function enclosingIf({ parent }: Syntax): Syntax | null {
  return parent && !/^if_/.test(parent.type) ? enclosingIf(parent) : parent;
}

/** Whether a handler catches a failed assertion and lets the test go on. */
export function swallows(handler: Syntax): boolean {
  const body = handler.children.at(-1);
  const caught = handler.children
    .slice(0, -1)
    .map(({ text }) => text)
    .join();
  if (handler.type === 'except_clause' && caught !== '' && !CATCHES_FAILURE.test(caught)) return false;
  if (handler.children[0]?.type === 'catch_formal_parameter' && !JAVA_FAILURE.test(caught)) return false;
  const passesOn = /\b(throw|raise)\b/.test(body?.text.replace(/(\/\/|#).*/g, '') ?? '');
  return !passesOn && !body?.tokens.some((token) => /^(assert|expect|fail|done$|reject$|should$|t$)/i.test(token));
}

/** Whether a `with` statement keeps a failed assertion inside it from failing the test. */
export function suppresses(node: Syntax): boolean {
  const opening = node.type === 'with_statement' ? (node.children[0]?.text ?? '') : '';
  return (
    (/suppress\(/.test(opening) && CATCHES_FAILURE.test(opening)) ||
    /[rR]aises\((AssertionError|Exception)/.test(opening)
  );
}

export function fails({ bare }: Syntax): boolean {
  if (/^(throw|raise)_statement$/.test(bare.type)) return !/Skip/.test(bare.text);
  return isCall(bare) && FAILS.test(dotted(chainOf(bare)));
}

/** Whether a test has a way to fail when nothing is thrown. */
export function insistsOnError(body: Syntax): boolean {
  const isSign = (token: string): boolean => /^(fail|assertions|hasAssertions|plan|done|unreachable)$/.test(token);
  return body.tokens.some(isSign) || /\bError\(/.test(body.text);
}

/** A test that waits for nothing ends before its timers fire. */
export function isLeftBehind({ name }: Link, body: Syntax): boolean {
  return (
    /^(setTimeout|setImmediate|setInterval)$/.test(name) &&
    !/\bdone\b|Promise|Timers?(By\w+|Async)?\(\w|run\w*Timers|tick|\b(end|cb|callback|plan|resolve)\b|sleep|wait[A-Z(]|delay/.test(
      body.text,
    )
  );
}

/** Whether all of a statement runs whenever it is reached: it neither branches nor only defines a function. */
export function isPlainStep({ type, text }: Syntax): boolean {
  return (
    /^(expression|return)_statement$|_declaration$/.test(type) &&
    !/=>|->|\b(function|func|lambda|if)\b|&&|\|\|/.test(text)
  );
}
