import type { Host } from '../host.js';
import { geminiDiagnosis } from './diagnosis.js';
import { geminiHistory } from './history.js';
import { geminiInstaller } from './installer.js';
import { geminiWorker } from './worker.js';

export const gemini: Host = {
  installer: geminiInstaller,
  diagnosis: geminiDiagnosis,
  history: geminiHistory,
  worker: geminiWorker,
};
