import type { Command } from 'commander';
import { examples } from '../output.js';

export interface DoctorFlags {
  policy?: string;
  json?: boolean;
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('Check that the gate really works here, and say how to fix what does not')
    .option('--policy <file>', 'the policy to examine')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill doctor'))
    .action(async (flags: DoctorFlags) => {
      process.exitCode = await (await import('../actions/doctor.js')).doctorAction(flags);
    });
}
