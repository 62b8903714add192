import { CommanderError } from 'commander';
import { describeError, isWaybillError } from '../core/errors.js';
import { refuseNativeWindows } from '../system/platform.js';
import { EXIT, warn } from './output.js';
import { buildProgram } from './program.js';

export async function main(): Promise<void> {
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) =>
    process.exit(error.code === 'EPIPE' ? undefined : EXIT.blocked),
  );

  try {
    refuseNativeWindows();
    await (await buildProgram(process.argv.slice(2))).parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    } else {
      warn(`waybill: ${describeError(error)}`);
      process.exitCode = isWaybillError(error) && error.code === 'bad-input' ? EXIT.badInput : EXIT.blocked;
    }
  }
}
