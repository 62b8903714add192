/** How a background worker's result reaches the controller: as a prompt. */
export interface Notification {
  agentId: string;
  callId: string | undefined;
  status: string;
  summary: string;
  result: string;
  /** Of the worker's last turn, all kinds together. 0 where it is not given. */
  tokens: number;
}

export function bringsResult(prompt: string): boolean {
  return /^\s*<(task-notification>|agent-message )/.test(prompt);
}

/** In auto mode a result arrives as a message from its worker. The host indents the worker's own lines. */
export function handbacksIn(prompt: string): string[] {
  if (!prompt.trimStart().startsWith('<agent-message ')) return [];
  return [...prompt.trimStart().matchAll(/^<agent-message from="([^"]+)"/gm)].map(([, agentId = '']) => agentId);
}

/** A prompt that only quotes a notification has none. */
export function notificationsIn(prompt: string): Notification[] {
  if (!prompt.trimStart().startsWith('<task-notification>')) return [];
  return prompt
    .split('<task-notification>')
    .slice(1)
    .flatMap((text) => {
      const resultAt = text.indexOf('<result>');
      const head = text.slice(0, resultAt < 0 ? undefined : resultAt);
      const field = (name: string): string | undefined =>
        new RegExp(`<${name}>([^]*?)</${name}>`).exec(head.slice(0, 10_000))?.[1];
      const agentId = field('task-id');
      const result = resultAt < 0 ? '' : text.slice(resultAt + '<result>'.length, text.lastIndexOf('</result>'));
      const tail = text.slice(Math.max(0, text.lastIndexOf('</result>')));
      const tokens = Number(/<usage>\s*<?(?:subagent|total)_tokens(?:>|: )(\d{1,9})/.exec(tail)?.[1] ?? 0);
      return agentId
        ? [
            {
              agentId,
              callId: field('tool-use-id'),
              status: field('status') ?? '',
              summary: field('summary') ?? '',
              result,
              tokens,
            },
          ]
        : [];
    });
}
