import { type Command, InvalidArgumentError } from 'commander';

/** Parses a flag that takes a whole number of at least `least`. */
export function wholeNumber(least: number): (value: string) => number {
  return (value) => {
    if (/^\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It takes a whole number, from ${least}.`);
  };
}

/** The flags of `ScopeOptions`. */
export function withScopeOptions(command: Command): Command {
  return command
    .option('--since <time>', 'from this day or time: 2026-09-21, yesterday, 7d (default: all time)')
    .option('--until <time>', 'to the end of this day, or to this time')
    .option('--project <folder>', 'only this project: a path such as ".", or a folder\'s name')
    .option('--host <host>', 'only this host: claude-code, codex, gemini, or waybill for its own runs')
    .option('--timezone <zone>', "where days begin, such as Asia/Taipei (default: this machine's)");
}

export interface UiFlags {
  port?: number;
  open?: boolean;
}

export function withUiOptions(command: Command): Command {
  return command
    .option('--port <port>', 'serve the dashboard on this port of 127.0.0.1 (default: any free one)', wholeNumber(0))
    .option('--no-open', "print the dashboard's address, and open no browser");
}
