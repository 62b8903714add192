import type { Host } from '../host.js';
import { claudeCodeDiagnosis } from './diagnosis.js';
import { claudeCodeInstaller } from './installer.js';
import { claudeCodeControls } from './tuning.js';
import { claudeCodeWorker } from './worker.js';

export const claudeCode: Host = {
  installer: claudeCodeInstaller,
  diagnosis: claudeCodeDiagnosis,
  worker: claudeCodeWorker,
  controls: claudeCodeControls,
};
