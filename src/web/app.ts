import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import { describeError, isWaybillError } from '../core/errors.js';
import { countDispatches } from '../ledger/find-dispatches.js';
import { asset, dashboardPage } from './layout.js';
import { type PageData, versionOf } from './page-data.js';
import { advicePage } from './pages/advice.js';
import { auditPage } from './pages/audit.js';
import { decisionPage } from './pages/decision.js';
import { dispatchPage } from './pages/dispatch.js';
import { dispatchesPage } from './pages/dispatches.js';
import { overviewPage } from './pages/overview.js';
import { savingsPage } from './pages/savings.js';
import { waitingPage } from './pages/waiting.js';
import { empty, type Page, type Query } from './parts.js';

/** All at one depth, so that relative links carry the token. */
const PAGES: Record<string, (data: PageData, query: Query) => Page> = {
  '': overviewPage,
  dispatches: dispatchesPage,
  dispatch: dispatchPage,
  savings: savingsPage,
  advice: advicePage,
  audit: auditPage,
  decision: decisionPage,
  waiting: waitingPage,
};

/** Any port, so that an SSH tunnel works. A page that rebinds its own name to loopback still sends that name. */
const LOOPBACK = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

interface AppOptions {
  token: string;
  onWatched?: () => void;
  beforeReading?: () => Promise<void>;
}

/** The token is the first part of every path. A cookie would be sent to every other server on this machine too. */
export function dashboardApp(data: PageData, { token, onWatched, beforeReading }: AppOptions): Hono {
  const version = (): string => versionOf(data.ledger);
  const app = new Hono();
  const [self, none] = [["'self'"], ["'none'"]];
  app.use(
    secureHeaders({
      strictTransportSecurity: false,
      contentSecurityPolicy: {
        defaultSrc: none,
        scriptSrc: self,
        // Charts carry their own styles.
        styleSrc: [...self, "'unsafe-inline'"],
        imgSrc: ['data:'],
        connectSrc: self,
        formAction: self,
        baseUri: none,
        frameAncestors: none,
      },
    }),
  );
  app.use(async (context, next) => {
    context.header('Cache-Control', 'no-store');
    if (!LOOPBACK.test(context.req.header('host') ?? ''))
      return context.text('Waybill answers only on loopback.\n', 403);
    if (!(await timingSafeEqual(token, context.req.path.split('/')[1] ?? ''))) {
      return context.text('Open the whole address that `waybill ui` printed. It is new at each start.\n', 401);
    }
    if (!['GET', 'HEAD'].includes(context.req.method))
      return context.text('The dashboard is read-only.\n', 405, { Allow: 'GET, HEAD' });
    await beforeReading?.();
    return next();
  });

  app.get('/:token', (context) => context.redirect(`/${token}/`));
  app.get('/:token/dashboard.js', (context) =>
    context.body(asset('js'), 200, { 'Content-Type': 'text/javascript; charset=utf-8' }),
  );
  app.get('/:token/dashboard.css', (context) =>
    context.body(asset('css'), 200, { 'Content-Type': 'text/css; charset=utf-8' }),
  );
  app.get('/:token/version', (context) => {
    onWatched?.();
    return context.text(version());
  });

  const frame = (): { version: string; waiting: number } => ({
    version: version(),
    waiting: countDispatches(data.ledger, { waiting: true }),
  });
  const failure = (title: string, advice: string): Page => ({ title, body: empty('This page can’t be shown', advice) });
  for (const [name, page] of Object.entries(PAGES)) {
    app.get(`/:token/${name}`, (context) => {
      // The version is read first, so that a write during the queries brings another refresh.
      const state = frame();
      return context.html(dashboardPage(page(data, context.req.query()), state));
    });
  }
  app.notFound((context) =>
    context.html(dashboardPage(failure('Not found', 'There is no page at this address.'), frame()), 404),
  );
  app.onError((error, context) => {
    const status = isWaybillError(error) && error.code === 'bad-input' ? 400 : 500;
    const page = failure(status === 400 ? 'Not found' : 'Waybill failed', describeError(error).replace('\n ', '.'));
    return context.html(dashboardPage(page, { version: version(), waiting: 0 }), status);
  });
  return app;
}
