import { fileURLToPath } from 'node:url';

/** The installed package's folder. Built files sit in `dist/`, and this source file one level deeper. */
export const packageRoot: string = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../..' : '..', import.meta.url),
);
