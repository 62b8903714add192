import type { Host } from '../host.js';
import { geminiDiagnosis } from './diagnosis.js';
import { geminiInstaller } from './installer.js';
import { geminiControls } from './tuning.js';
import { geminiWorker } from './worker.js';

export const gemini: Host = {
  installer: geminiInstaller,
  diagnosis: geminiDiagnosis,
  worker: geminiWorker,
  controls: geminiControls,
};
