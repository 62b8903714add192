import type { Host } from '../host.js';
import { codexDiagnosis } from './diagnosis.js';
import { codexInstaller } from './installer.js';
import { codexControls } from './tuning.js';
import { codexWorker } from './worker.js';

export const codex: Host = {
  installer: codexInstaller,
  diagnosis: codexDiagnosis,
  worker: codexWorker,
  controls: codexControls,
};
