// Walks through a test as it would run, into its helpers and its tables.
import { claimsOfCall } from './assertions.js';
import { type Check, CheckList, type Place } from './checks.js';
import { type Claim, claimsOf, failure, STRENGTH, throwing } from './claims.js';
import {
  BINDING,
  BLOCK,
  CHECKS,
  EXIT,
  FAILS,
  fails,
  HOLDS_HELPERS,
  insistsOnError,
  isLeftBehind,
  isPlainStep,
  RETHROWS,
  SKIPS,
  statementsOf,
  suppresses,
  swallows,
} from './idioms.js';
import { declarationOf } from './languages/javascript.js';
import type { Skip, TestCase } from './languages/language.js';
import { chainOf, constantTruth, dotted, isChain, type Link, type Syntax } from './syntax.js';
import { loopedOver, type Row, rowsOf } from './tables.js';

/** What a test does when it runs, its helpers included. */
export interface Behaviour {
  checks: Check[];
  skips: Skip[];
  focus?: Syntax;
  rows: Row[];
  /** What it binds to names of its own. */
  locals: ReadonlyMap<string, Syntax>;
  /** It goes through a table that is computed or kept elsewhere. */
  hasUnseenRows: boolean;
  subtests: number;
  /** The tokens of the plain statements that it is sure to run. */
  reached: string[];
  /** Its tokens without those of its tables, failure messages and subtests' titles. */
  tokens: string[];
}

const MAX_HELPER_DEPTH = 3;
/** Helpers that call helpers multiply. */
const MAX_STEPS = 200_000;

export function behaviourOf(test: TestCase, findDefinition: (name: string) => Syntax | undefined): Behaviour {
  return new Reader(test, findDefinition).read();
}

class Reader {
  private readonly found: Behaviour;
  private readonly locals = new Map<string, Syntax>();
  private readonly messages: string[] = [];
  private readonly checks = new CheckList(this.locals);
  private steps = 0;

  constructor(
    private readonly test: TestCase,
    private readonly findDefinition: (name: string) => Syntax | undefined,
  ) {
    this.found = {
      checks: this.checks.all,
      skips: [...test.skips],
      focus: test.focus,
      rows: [],
      locals: this.locals,
      hasUnseenRows: false,
      subtests: 0,
      reached: [],
      tokens: [],
    };
  }

  read(): Behaviour {
    const { test, found } = this;
    const place = { isConditional: false, isLooped: false, calls: [] };
    const inner = test.tables.reduce<Place>((outer, table) => this.enterTable(table, outer), place);
    if (test.mustThrow) this.checks.add([throwing([], test.mustThrow.tokens.slice(1))], test.mustThrow, inner);
    const named = test.body.type === 'identifier' ? this.lookUp(test.body.text) : undefined;
    this.visit(named ?? test.body, inner);

    // A macro that stamps out a test holds its checks.
    if (test.body.type === 'token_tree' && found.checks.length === 0) {
      this.checks.add(
        [{ strength: STRENGTH.exact, subject: test.body.tokens.slice(1), expected: [], isOpaque: true }],
        test.body,
        inner,
      );
    }
    const spare = new Map<string, number>();
    const aside = [
      ...this.messages,
      ...found.rows.filter(({ line }) => line >= test.body.line).flatMap((row) => row.tokens),
    ];
    for (const token of aside) spare.set(token, (spare.get(token) ?? 0) + 1);
    found.tokens = test.body.tokens.filter((token) => {
      const left = spare.get(token) ?? 0;
      spare.set(token, left - 1);
      return left <= 0;
    });
    return found;
  }

  private readonly lookUp = (name: string): Syntax | undefined => this.locals.get(name) ?? this.findDefinition(name);

  private visit(node: Syntax, place: Place): void {
    if (node.isString || ++this.steps > MAX_STEPS) return;
    const table = loopedOver(node);
    const inner = table ? this.enterTable(table, place) : place;
    if (BLOCK.test(node.type)) this.visitBlock(node, place);
    else if (/^if_(statement|expression)$|^elif_clause$/.test(node.type)) this.visitIf(node, place);
    else if (/^(try_statement|try_with_resources_statement|with_statement)$/.test(node.type))
      this.visitTry(node, place);
    else if (isChain(node)) this.visitChain(node, inner);
    else if (node.type === 'assert_statement' && node.children[0]) {
      this.checks.add(claimsOf(node.children[0], true), node, place);
      this.messages.push(...(node.children[1]?.tokens ?? []));
    } else if (/^(throw|raise)_statement$/.test(node.type) && /Assertion|should|expect/.test(node.text))
      this.checks.add([failure()], node, place);
    else if (!this.bind(node)) {
      const never = /^while_/.test(node.type) && node.children[0] && constantTruth(node.children[0]) === false;
      for (const child of node.children) this.visit(child, never ? { ...inner, dead: 'unreachable' } : inner);
    }
  }

  /** Notes a local name. A function's checks count where it is called, so it answers whether to leave them for then. */
  private bind(node: Syntax): boolean {
    if (node.type === 'macro_definition') {
      this.locals.set(node.field('name')?.text ?? '', node);
      return true;
    }
    const isDeclared = node.isFunction && node !== this.test.body && /_(declaration|definition|item)$/.test(node.type);
    if (!BINDING.test(node.type) && !isDeclared) return false;
    const name = (node.field('name') ?? node.children[0])?.text ?? '';
    const value = isDeclared ? node : (node.field('value') ?? node.field('right'))?.bare;
    if (value) this.locals.set(name, value);
    if (!value?.isFunction || node.type === 'method_declaration' || node.parent?.type === 'decorated_definition')
      return false;
    if (node.parent?.parent?.type === 'class_definition') return false;
    const uses = this.test.body.tokens.filter((token) => token === name).length;
    const calls = this.test.body.text.split(`${name}(`).length - (isDeclared ? 1 : 0);
    // One that is handed to something else is taken to run.
    return name === '_' || uses === 1 || (uses > 0 && uses <= calls);
  }

  private visitBlock(block: Syntax, outer: Place): void {
    let place = outer;
    for (const statement of block.children) {
      if (
        statement.type === 'defer_statement' &&
        /\brecover\(\)/.test(statement.text) &&
        !/t\.|assert/.test(statement.text)
      ) {
        place = { ...place, dead: 'swallowed' };
      }
      const firstCheck = this.found.checks.length;
      const count = this.found.checks.length + this.found.skips.length;
      this.visit(statement, statement.type === 'function_declaration' ? outer : place);
      if (place.calls.length === 0) this.checks.noteScene(statement, firstCheck);
      if (!place.dead && !place.isConditional && isPlainStep(statement)) this.found.reached.push(...statement.tokens);
      if (EXIT.test(statement.text)) place = { ...place, dead: 'unreachable' };
      const { bare } = statement;
      const condition = /^if_/.test(bare.type) ? bare.field('condition') : undefined;
      const last = condition && statementsOf(bare.field('consequence')).at(-1);
      if (!condition || !last || !EXIT.test(last.text) || /^return \w+\(err/.test(last.text)) continue;
      const next = block.children[block.children.indexOf(statement) + 1];
      if (next && /^return;?$/.test(last.text) && fails(next) && !constantTruth(condition))
        this.checks.add(claimsOf(condition, true), bare, place);
      else if (constantTruth(condition)) place = { ...place, dead: 'unreachable' };
      else if (count === this.found.checks.length + this.found.skips.length) place = { ...place, isConditional: true };
    }
  }

  private visitIf(node: Syntax, place: Place): void {
    const [condition, consequence] = [node.field('condition'), node.field('consequence')];
    const truth = condition && constantTruth(condition);
    const failing = statementsOf(consequence).find(fails);
    if (condition && failing) {
      // Go's `if got := f(); got != want` examines what it has just bound.
      const given = node.field('initializer')?.children.at(-1)?.tokens ?? [];
      const claims = claimsOf(condition, false).map((claim) => ({
        ...claim,
        subject: [...given, ...claim.subject],
        isIncidental:
          claim.isIncidental || (place.handles !== undefined && place.calls.length > 0 && RETHROWS.test(failing.text)),
      }));
      this.checks.add(claims, node, place);
      this.messages.push(...failing.tokens);
    }
    const isOneSided = [consequence, node.field('alternative')].some((branch) => !CHECKS.test(branch?.text ?? ''));
    for (const child of node.children) {
      if (child === consequence && failing) continue;
      const isBranch =
        child.line >= (consequence?.line ?? 0) && child !== condition && child !== node.field('initializer');
      const isDead = isBranch && truth === (child !== consequence);
      const isConditional = place.isConditional || (isBranch && isOneSided && !failing && truth === undefined);
      this.visit(child, { ...place, isConditional, dead: isDead ? 'unreachable' : place.dead });
    }
  }

  private visitTry(node: Syntax, place: Place): void {
    const body = node.field('body');
    const handlers = node.children.filter(({ type }) => /^(catch|except)_clause$/.test(type));
    const isSwallowed = handlers.some(swallows) || suppresses(node);
    for (const child of node.children) {
      if (child === body)
        this.visit(child, { ...place, isTried: handlers.length > 0, dead: isSwallowed ? 'swallowed' : place.dead });
      else this.visit(child, handlers.includes(child) ? { ...this.onlyOnError(place), handles: body } : place);
    }
  }

  /** A handler's checks are sure to run only if the test fails when nothing is thrown. */
  private onlyOnError(place: Place): Place {
    return insistsOnError(this.test.body) ? place : { ...place, isConditional: true };
  }

  private placeIn(link: Link, place: Place): Place {
    if (isLeftBehind(link, this.test.body)) return { ...place, dead: 'unreachable' };
    return link.name === 'catch' ? this.onlyOnError(place) : place;
  }

  private visitChain(node: Syntax, place: Place): void {
    const links = this.withoutAlias(chainOf(node));
    const last = links.at(-1);
    const name = dotted(links);
    if (!last) return;
    const subtest = last.args && links.length < 4 ? declarationOf(node) : null;
    if (subtest || (last.args && /^(t|s|suite)\.Run$|^self\.subTest$/.test(name))) {
      this.found.subtests++;
      if (last.args?.[0]?.isString) this.messages.push(...last.args[0].tokens);
    }
    if (subtest) {
      this.found.skips.push(...subtest.skips);
      this.found.focus ??= subtest.focus;
    } else if (last.args && SKIPS.test(name) && !place.dead && node.parent?.type.endsWith('statement')) {
      const truth = last.args[0] && constantTruth(last.args[0]);
      const always = /assume|importorskip/.test(name) ? truth === !name.endsWith('True') : !place.isConditional;
      this.found.skips.push({ node: place.calls[0]?.node ?? node, always });
    }

    const helper =
      last.args && (links.length === 1 || HOLDS_HELPERS.test(dotted(links.slice(0, -1))))
        ? (this.lookUp(`${last.name}/${last.args.length}`) ?? this.lookUp(last.name))
        : undefined;
    const isHelper =
      helper?.isFunction &&
      place.calls.length < MAX_HELPER_DEPTH &&
      !place.calls.some((call) => call.name === last.name && call.args?.length === last.args?.length);
    let claims: Claim[] = [];
    if (helper && isHelper) {
      const body = helper.field('body');
      if (body) this.visit(body, { ...place, calls: [...place.calls, last] });
    } else if (helper?.type === 'macro_definition' && /assert|panic/.test(helper.text)) {
      claims = [{ strength: STRENGTH.exact, subject: node.tokens, expected: [], isOpaque: true }];
    } else if (last.args && FAILS.test(name) && !(name === 't.Error' && node.type !== 'call_expression')) {
      claims = [failure()];
      this.messages.push(...node.tokens);
    } else if (!subtest) claims = claimsOfCall(links);

    const isAsync = links.some((link) => /^(rejects|resolves)$/.test(link.name));
    const isCaught = links.some(
      (link) => link.name === 'catch' && link.args?.[0]?.isFunction && swallows(link.args[0]),
    );
    const isDropped = isCaught || (isAsync && node.parent?.type === 'expression_statement');
    this.checks.add(claims, node, isDropped ? { ...place, dead: 'swallowed' } : place);

    const hides =
      isCaught ||
      claims.some(({ throws, expected }) => throws && expected.every((token) => token.startsWith('Assert'))) ||
      (/catch_unwind$/.test(name) && /^let _ /.test(node.parent?.text ?? ''));
    const inner: Place = hides ? { ...place, dead: 'swallowed' } : place;
    if (links[0]?.name === '') {
      // A function that is called where it is written has no link of its own.
      const callee = links[0].args ? links[0].node.children[0]?.bare : links[0].node;
      if (callee && callee !== node) this.visit(callee, inner);
    }
    for (const link of links) {
      for (const arg of link.args ?? []) this.visit(arg, this.placeIn(link, inner));
    }
  }

  /** Go's `is := assert.New(t)` gives the assertions any name. */
  private withoutAlias([first, ...rest]: Link[]): Link[] {
    if (!first) return [];
    const isAlias = /^(assert|require)\.New\(/.test(this.locals.get(first.name)?.text ?? '');
    return [isAlias ? { ...first, name: 'assert' } : first, ...rest];
  }

  private enterTable(table: Syntax, place: Place): Place {
    const rows = rowsOf(table, this.lookUp);
    if (!rows) this.found.hasUnseenRows = true;
    const known = new Set(this.found.rows.map(({ line, text }) => `${line}${text}`));
    for (const row of rows ?? []) {
      if (!known.has(`${row.line}${row.text}`)) this.found.rows.push(row);
      if (/(marks *=.*|\bmark\.)(skip|xfail)|\b[sS]kip: *true/s.test(row.text))
        this.found.skips.push({ node: table, always: false });
    }
    // A list that starts empty under a name is there to be filled.
    const isEmpty =
      (rows?.length === 0 && table.bare.type !== 'identifier') || /^range\(0\)$|^0\.\.0$/.test(table.text);
    return { ...place, isLooped: true, dead: isEmpty && !isChain(table.bare) ? 'unreachable' : place.dead };
  }
}
