import type { Command } from 'commander';
import { diagnose } from '../../doctor/diagnose.js';
import { formatDiagnosis } from '../../views/diagnosis.js';
import { EXIT, examples, print, printJson, withExitCode } from '../output.js';
import { startProgress } from '../progress.js';

interface DoctorFlags {
  policy?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .option('--policy <file>', 'the policy to examine')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill doctor'))
    .action(withExitCode(doctorAction));
}

async function doctorAction({ policy, json }: DoctorFlags): Promise<number> {
  const progress = startProgress('Reading logs');
  const onProgress = (done: number, total: number): void => progress.update(done, total, '');
  const diagnosis = await diagnose({ cwd: process.cwd(), policyFile: policy, onProgress }).finally(progress.stop);
  if (json) printJson(diagnosis);
  else print(formatDiagnosis(diagnosis));
  return diagnosis.ok ? EXIT.done : EXIT.no;
}
