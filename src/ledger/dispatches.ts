import type {
  Action,
  Arm,
  DispatchVerdict,
  HostName,
  Next,
  Route,
  Source,
  Stage,
  WorkClass,
} from '../core/vocabulary.js';
import { defineTable, type Rows } from './table.js';

/** One piece of handed-out work. Null is unknown. Times are milliseconds since the epoch. */
export interface DispatchRow {
  id: string;
  source: Source;
  startedAt: number;
  endedAt: number | null;
  host: HostName | null;
  /** The controller's conversation, by the host's own id. */
  session: string | null;
  /** The conversation that took its place while the work ran, as after `/clear`. It is owed the verdict. */
  heir: string | null;
  /** The agent that handed the work out, when that is not the main one. */
  parentAgent: string | null;
  /** The host's id of the first tool call. Each attempt holds its own. */
  callId: string | null;
  /** 1 for a worker of the main agent. */
  depth: number | null;
  project: string | null;
  role: string | null;
  description: string | null;
  class: WorkClass;
  fault: string | null;
  checkable: boolean | null;
  review: boolean | null;
  items: number | null;
  /** The same for the same work sent again. */
  fingerprint: string | null;
  /** The gate saw it before it ran. */
  gated: boolean;
  /** In `observe`, `action` and `modelChosen` are what the gate would have done. */
  mode: 'enforce' | 'observe' | null;
  action: Action | null;
  rule: string | null;
  /** What would have run with no gate. */
  modelAsked: string | null;
  /** False when `modelAsked` was inherited from the parent. */
  modelNamed: boolean | null;
  /** An agent's file names a model. */
  modelPinned: boolean | null;
  /** The model of the agent that handed the work out. */
  controllerModel: string | null;
  /** What the gate chose for the first attempt. */
  modelChosen: string | null;
  /** What the first attempt really ran on. */
  modelRan: string | null;
  /** The same three for effort. */
  effortAsked: string | null;
  effortChosen: string | null;
  effortRan: string | null;
  route: Route;
  arm: Arm | null;
  holdoutShare: number | null;
  /** Links the stages of one audit, or the advisers of one consultation. */
  groupId: string | null;
  stage: Stage | null;
  /** Null when nobody judged it, as for a dispatch known only from a log. */
  verdict: DispatchVerdict | null;
  next: Next | null;
  /** Why it has its verdict, in a sentence. */
  reason: string | null;
  resolvedAt: number | null;
  resolution: string | null;
  /** What Waybill could not know or do. */
  gaps: string[];
}

export type NewDispatch = Partial<DispatchRow> & Pick<DispatchRow, 'source'>;

/** The bulky part of a dispatch, kept apart so that sums over dispatches stay quick. */
export interface BriefRow {
  dispatchId: string;
  prompt: string | null;
  frozen: unknown;
}

export const dispatches: Rows<DispatchRow> = defineTable<DispatchRow>('dispatches', {
  key: 'id',
  json: ['gaps'],
  boolean: ['checkable', 'review', 'gated', 'modelNamed', 'modelPinned'],
});

export const briefs = defineTable<BriefRow>('briefs', { key: 'dispatchId', json: ['frozen'] });

/** The gap of a denied dispatch that ran all the same. */
export const HOST_IGNORED_GATE = 'the host ignored the gate';
