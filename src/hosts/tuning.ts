// A host's settings that bear on what its main agent spends. They only plan, and `setup` writes.
import type { BaseKind } from '../ledger/traces.js';
import type { Setup } from './installer.js';

/** `{ id }` picks the item of a list that has that id, wherever it has moved to. */
export type SettingPath = (string | number | { id: string })[];

/** With no `value`, it removes what is at the path. `add` puts an item in a list that lacks it. */
export type SettingEdit = { path: SettingPath; value?: unknown } | { path: SettingPath; add: unknown };

export type Lifetime = '5m' | '1h';
export type Side = 'controller' | 'worker';

export interface Present<Value> {
  value: Value;
  /** A variable or a setting that would win over Waybill's edit. */
  overriddenBy?: string;
}

export interface Control<Value, Now = Value> {
  present(setup: Setup): Present<Now>;
  edits(value: Value): SettingEdit[];
}

/** In tokens. */
export interface WindowControl extends Control<number> {
  /** Those that do not thrash, the safest first. */
  safe: readonly [number, ...number[]];
  /** How far under the window the context is compacted. */
  margin: number;
  /** The share of the history that a compaction leaves as it is. */
  keeps: number;
  onlyAtPrompts: boolean;
}

/** In tokens. Null where none is set. */
export interface OutputControl extends Control<number, number | null> {
  /** The tools whose results it cuts. */
  capped: RegExp;
}

export interface Removal {
  edit: SettingEdit;
  /** The kinds of piece that go with it, under the same name. */
  takes: BaseKind[];
}

export interface ToolsControl {
  /** The host's own tools that work can do without, and the bytes of each in a request. */
  optional: Readonly<Record<string, number>>;
  /** Whether they are so seldom needed that they may go with no history to judge by. */
  seldomNeeded: boolean;
  /** Its function gives null for a piece that can't be removed, or is already. */
  remover(setup: Setup): (kind: BaseKind, name: string) => Removal | null;
}

export interface Controls {
  /** The settings that take the edits. */
  file(setup: Setup): string;
  window: WindowControl;
  /** Null where the host's default holds, which depends on the account. */
  cache?: Record<Side, Control<Lifetime, Lifetime | null>>;
  tools: ToolsControl;
  output: OutputControl;
  /** What it takes for an edit to count. */
  nextStep(setup: Setup): string;
}
