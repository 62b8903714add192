const inHours = (hours) => String(Math.round(Date.now() / 1000 + hours * 3600));

/** The headers in which each vendor gives a plan's quota. The short window resets in two hours, and the week in three days. */
export const quotaHeaders = {
  'claude-code': (fiveHours, week) => ({
    'anthropic-ratelimit-unified-status': 'allowed',
    'anthropic-ratelimit-unified-5h-utilization': String(fiveHours / 100),
    'anthropic-ratelimit-unified-5h-reset': inHours(2),
    'anthropic-ratelimit-unified-7d-utilization': String(week / 100),
    'anthropic-ratelimit-unified-7d-reset': inHours(72),
  }),
  codex: (fiveHours, week) => ({
    'x-codex-primary-used-percent': String(fiveHours),
    'x-codex-primary-window-minutes': '300',
    'x-codex-primary-reset-at': inHours(2),
    'x-codex-secondary-used-percent': String(week),
    'x-codex-secondary-window-minutes': '10080',
    'x-codex-secondary-reset-at': inHours(72),
  }),
};

/** Claude Code reads those headers only under a plan's login. */
export const ON_A_PLAN = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' };
