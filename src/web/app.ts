import { type Context, Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import { choicesIn } from '../insight/choices.js';
import { countDispatches, NEEDS_A_PERSON } from '../ledger/find-dispatches.js';
import { duringVisit, type Query, scopeIn } from './address.js';
import { filterBar } from './filter-bar.js';
import { asset, dashboardPage } from './layout.js';
import { type PageData, versionOf } from './page-data.js';
import { advicePage } from './pages/advice.js';
import { auditPage } from './pages/audit.js';
import { billPage } from './pages/bill.js';
import { conversationPage } from './pages/conversation.js';
import { decisionPage } from './pages/decision.js';
import { dispatchPage } from './pages/dispatch.js';
import { dispatchesPage } from './pages/dispatches.js';
import { failurePage, NotFound } from './pages/failure.js';
import { overviewPage } from './pages/overview.js';
import { savingsPage } from './pages/savings.js';
import { tunePage } from './pages/tune.js';
import { waitingPage } from './pages/waiting.js';
import type { Page, Tab } from './parts.js';

type Maker = (data: PageData, query: Query) => Page | Promise<Page>;

/** Each with the tab that it is under. All are at one depth, so that relative links carry the token. */
const PAGES: Record<string, [Tab, Maker]> = {
  '': ['./', overviewPage],
  bill: ['bill', billPage],
  conversation: ['bill', conversationPage],
  dispatches: ['dispatches', dispatchesPage],
  dispatch: ['dispatches', dispatchPage],
  savings: ['savings', savingsPage],
  tune: ['tune', tunePage],
  advice: ['advice', advicePage],
  audit: ['advice', auditPage],
  decision: ['advice', decisionPage],
  waiting: ['waiting', waitingPage],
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
  const version = (): string => versionOf(data);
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

  const respond = (context: Context, name: string, tab: Tab, make: Maker): Promise<Response> => {
    const query = Object.fromEntries(Object.entries(context.req.query()).filter(([, value]) => value.trim()));
    return duringVisit(query, async () => {
      // The version is read first, so that a write during the queries brings another refresh.
      const surroundings = {
        tab,
        version: version(),
        waiting: countDispatches(data.ledger, { conditions: [NEEDS_A_PERSON] }),
        filters: filterBar(tab, (name || './') === tab, query, choicesIn(data.ledger)),
      };
      try {
        scopeIn(query);
        return await context.html(dashboardPage(await make(data, query), surroundings));
      } catch (error) {
        const { page, status } = failurePage(error, tab);
        return context.html(dashboardPage(page, surroundings), status);
      }
    });
  };
  for (const [name, [tab, make]] of Object.entries(PAGES))
    app.get(`/:token/${name}`, (context) => respond(context, name, tab, make));
  app.notFound((context) =>
    respond(context, 'missing', './', () => {
      throw new NotFound('page');
    }),
  );
  return app;
}
