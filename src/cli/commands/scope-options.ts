import type { Command } from 'commander';

/** The flags of `ScopeOptions`. */
export function withScopeOptions(command: Command): Command {
  return command
    .option('--since <time>', 'from this day or time: 2026-09-21, yesterday, 7d (default: all time)')
    .option('--until <time>', 'to the end of this day, or to this time')
    .option('--project <folder>', 'only this project: a path such as ".", or a folder\'s name')
    .option('--timezone <zone>', "where days begin, such as Asia/Taipei (default: this machine's)");
}
