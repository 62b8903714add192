// Every command looks for journals, and loads what settles them only when there is one.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

export function journalsFolder(home: string): string {
  return join(home, 'journals');
}

export function journalsIn(home: string): string[] {
  const folder = journalsFolder(home);
  return (existsSync(folder) ? readdirSync(folder) : []).filter((name) =>
    /^\w+\.(draft|staging|swapping|done)$/.test(name),
  );
}
