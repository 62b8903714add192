/** The name, the model and the effort in the front matter of an agent's Markdown file. The hook can't afford a YAML parser. */
export function readAgentFile(text: string): Record<'name' | 'model' | 'effort', string | undefined> {
  const [, front = ''] = /^\ufeff?---\r?\n(.*?)\n---/s.exec(text) ?? [];
  const field = (key: string): string | undefined =>
    new RegExp(`^${key}:[ \\t]*["']?([^\\s"'#]+)`, 'm').exec(front)?.[1];
  return { name: field('name'), model: field('model'), effort: field('effort') };
}
