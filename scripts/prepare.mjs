// Builds after an install from source. For `npm install --global` of a git URL, npm leaves out the build's own tools.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (process.platform === 'win32') {
  console.error('Waybill does not run on native Windows, and needs WSL. Run `wsl --install`, and install it there.');
  process.exit(1);
}
if (!existsSync('node_modules/esbuild')) {
  execFileSync('npm', ['ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts'], {
    stdio: 'inherit',
  });
}
await import('./build.mjs');
