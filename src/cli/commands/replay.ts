import { type Command, Option } from 'commander';
import { PRESETS, type Preset } from '../../core/policy/presets.js';
import type { ScopeOptions } from '../../insight/scope.js';
import { examples } from '../output.js';
import { withScopeOptions } from './scope-options.js';

export interface ReplayFlags extends ScopeOptions {
  policy?: string;
  preset?: Preset;
  json?: boolean;
}

export function addReplayCommand(policy: Command): void {
  const replay = policy
    .command('replay')
    .description('Show what a policy would have denied or rerouted among past dispatches')
    .argument('[file]', 'a policy file, trusted or not (default: the policy in force)')
    .option('--policy <file>', 'the same as the argument')
    .addOption(new Option('--preset <name>', 'try a preset instead').choices(PRESETS).conflicts('policy'));
  withScopeOptions(replay)
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('waybill policy replay --preset strict', 'waybill policy replay draft.yaml --since 4w'),
    )
    .action(async (file: string | undefined, flags: ReplayFlags) => {
      if (file && flags.preset) replay.error('error: give a file or --preset, not both');
      await (await import('../actions/replay.js')).replayAction(file, flags);
    });
}
