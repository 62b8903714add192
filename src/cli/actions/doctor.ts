import { diagnose } from '../../doctor/diagnose.js';
import type { DoctorFlags } from '../commands/doctor.js';
import { EXIT, print, printJson } from '../output.js';
import { startProgress } from '../progress.js';
import { formatDiagnosis } from '../views/diagnosis.js';

export async function doctorAction({ policy, json }: DoctorFlags): Promise<number> {
  const progress = startProgress('Reading logs');
  const onProgress = (done: number, total: number): void => progress.update(done, total, '');
  const diagnosis = await diagnose({ cwd: process.cwd(), policyFile: policy, onProgress }).finally(progress.stop);
  if (json) printJson(diagnosis);
  else print(formatDiagnosis(diagnosis));
  return diagnosis.ok ? EXIT.done : EXIT.no;
}
