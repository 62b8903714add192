import { withDemo } from '../../run/demo.js';
import type { DemoFlags } from '../commands/demo.js';
import { EXIT, print, printJson } from '../output.js';
import { stopSignal } from '../stop-signal.js';
import { formatDemo } from '../views/demo.js';

export function demoAction({ json, ui, ...dashboard }: DemoFlags): Promise<number> {
  return withDemo(process.env, stopSignal(), async (demo) => {
    if (json) printJson(demo.result);
    else print(formatDemo(demo));
    if (ui) await (await import('../dashboard.js')).showDashboard(demo.home, dashboard);
    return demo.result.verdict === 'accepted' ? EXIT.done : EXIT.blocked;
  });
}
