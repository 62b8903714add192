/** Codex's newer agent tools encrypt a brief. No brief that a model writes is one long word. */
export function readableBrief(message: string | undefined): string | undefined {
  return /^(gAAAA[\w=-]+|[\w+/=-]{64,})$/.test(message ?? '') ? undefined : message;
}
