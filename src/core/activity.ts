/** What the agents of one conversation did, and when a person spoke. The main agent's id is empty. */
export type Activity = {
  at: number;
  agentId: string /** The key of the response that did it. */;
  response?: string;
} & (
  | { kind: 'human' }
  /** `before` is null when the whole file was written and its earlier text is not known. */
  | { kind: 'edit'; path: string; before: string | null; after: string; whole: boolean }
  | { kind: 'command'; command: string }
  | { kind: 'search'; query: string }
);

export interface Timeline {
  /** In order of time. */
  activities: Activity[];
  /** The agents whose own log was there to read. */
  agents: Set<string>;
  /** The person's last prompt, and its byte in the main log. All that the main agent did since lies after it. */
  lastHuman?: { at: number; offset: number };
}
