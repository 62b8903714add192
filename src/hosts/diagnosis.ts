import type { Finding } from '../core/finding.js';
import type { Policy } from '../core/policy/policy.js';
import type { Environment } from '../system/home.js';
import type { HookPayload } from './hook.js';

export type SampleEvent = HookPayload & Record<string, unknown>;

/** What `waybill doctor` needs to know of a host. */
export interface HostDiagnosis {
  /** The event that the host sends before a dispatch. */
  sample(cwd: string): SampleEvent;
  /** For each way in which a result reaches the controller: a worker's events, up to the one that must carry its verdict. */
  deliveries?(cwd: string): Record<string, SampleEvent[]>;
  /** Whatever, in the host's own settings, keeps an installed hook from running or its decision from holding. */
  obstacles(setting: Surroundings): Promise<Finding[]>;
  /** Waybill's plugin, for a host that has one and has it on. */
  plugin?(project: string, env: Environment): Plugin | null;
}

export interface Plugin {
  /** The settings that turn it on. */
  file: string;
  scope: 'project' | 'user';
  /** The command that it runs before a dispatch. */
  gate: string[];
  /** Whether the last conversation that ran its hooks loaded its mod too. Null when there has been none. */
  modWasLoaded: boolean | null;
}

export interface Surroundings {
  /** The project's root. */
  project: string;
  env: Environment;
  policy: Policy;
  /** `user` if the hook is installed there, whether or not it is in the project too. */
  scope: 'project' | 'user';
}

export const SAMPLE_PROMPT = 'A sample dispatch from waybill doctor. No agent runs it.';
