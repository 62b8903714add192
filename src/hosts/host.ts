import type { HostDiagnosis } from './diagnosis.js';
import type { HeadlessAgent } from './headless.js';
import type { Installer } from './installer.js';
import type { Controls } from './tuning.js';

/** All that Waybill does with a host, but for its hook, which must load alone. */
export interface Host {
  installer: Installer;
  diagnosis: HostDiagnosis;
  worker: HeadlessAgent;
  controls: Controls;
}
