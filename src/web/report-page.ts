import { createHash } from 'node:crypto';
import { html, raw } from 'hono/html';
import { localTime } from '../insight/dispatch-text.js';
import type { Report } from '../insight/report/report.js';
import { asset, frame } from './layout.js';
import { overviewOf } from './pages/overview.js';

/** The overview as one file that loads nothing. */
export async function reportPage(report: Report): Promise<string> {
  const script = asset('js');
  const hash = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:`;
  return String(
    await frame(
      { ...overviewOf(report), title: 'Report' },
      {
        head: html`<meta http-equiv="Content-Security-Policy" content="${policy}"><style>${raw(asset('css'))}</style>`,
        bar: html`<span class="made">Made ${localTime(new Date().toISOString())}</span>`,
        end: html`<p id="toast" role="status"></p><script>${raw(script)}</script>`,
      },
    ),
  );
}
