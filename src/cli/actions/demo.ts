import { withDemo } from '../../run/demo.js';
import { stopSignal } from '../asking.js';
import type { DemoFlags } from '../commands/demo.js';
import { EXIT, print, printJson } from '../output.js';
import { formatDemo } from '../views/demo.js';

export function demoAction({ json }: DemoFlags): Promise<number> {
  return withDemo(process.env, stopSignal(), (demo) => {
    if (json) printJson(demo.result);
    else print(formatDemo(demo));
    return demo.result.verdict === 'accepted' ? EXIT.done : EXIT.blocked;
  });
}
