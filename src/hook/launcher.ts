// The program that hosts run: `node waybill-hook.cjs HOST EVENT`. Most events are ordinary prompts, which load nothing more.
import { readFileSync, writeFileSync } from 'node:fs';

const [host = '', event] = process.argv.slice(2);
const input = readFileSync(0, 'utf8');

if (event !== 'UserPromptSubmit' || input.includes('task-notification')) {
  import('./main.js')
    .then(({ runHook }) => runHook({ host, event, input, env: process.env }))
    .then(
      (output) => writeFileSync(1, output),
      (error) => {
        // Hosts show the stderr of a hook that exits 1.
        writeFileSync(2, `Waybill could not start: ${error.message}\nRun \`waybill doctor\`.\n`);
        process.exitCode = 1;
      },
    );
}
