export const HOSTS = ['claude-code', 'codex', 'gemini'] as const;
export type HostName = (typeof HOSTS)[number];

export const CLASSES = ['mechanical', 'judgment', 'unstated'] as const;
export type WorkClass = (typeof CLASSES)[number];

export const ACTIONS = ['allow', 'atMost', 'atLeast', 'deny', 'ask', 'offsite'] as const;
export type Action = (typeof ACTIONS)[number];

/** What evidence can say of an attempt. */
export const VERDICTS = ['accepted', 'refuted', 'incomplete', 'blocked', 'unverified'] as const;
export type Verdict = (typeof VERDICTS)[number];

export type DispatchVerdict = Verdict | 'denied' | 'running' | 'abandoned';
export const DISPATCH_VERDICTS: readonly DispatchVerdict[] = [...VERDICTS, 'denied', 'running', 'abandoned'];

export type Next = 'none' | 'send-back' | 'escalate' | 'person';

export type AttemptReason = 'first' | 'send-back' | 'retry' | 'resume' | 'escalation' | 'fallback';

/** What first recorded a dispatch. `log` is a host's own log, read after the fact. */
export type Source = 'hook' | 'log' | 'run' | 'audit' | 'consult' | 'decide';

/** `offsite-run-locally`: the gate sent the work offsite, and the host ran it all the same. */
export type Route = 'local' | 'offsite' | 'offsite-run-locally';

export type Stage = 'work' | 'screen' | 'judge' | 'advise';

/** Which side of a holdout comparison a dispatch is on. */
export type Arm = 'routed' | 'holdout';
