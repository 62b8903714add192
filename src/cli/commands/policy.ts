import type { Command } from 'commander';
import { addReplayCommand } from './replay.js';

export function addPolicyCommand(program: Command): void {
  const policy = program.command('policy').description('Try a policy before it is in force');
  addReplayCommand(policy);
}
