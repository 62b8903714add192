import type { Host } from '../host.js';
import { geminiDiagnosis } from './diagnosis.js';
import { geminiInstaller } from './installer.js';
import { geminiWorker } from './worker.js';

export const gemini: Host = {
  installer: geminiInstaller,
  diagnosis: geminiDiagnosis,
  worker: geminiWorker,
};
