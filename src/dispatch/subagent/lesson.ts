/** What a controller is told at start-up. It is paid for on every turn, so it stays under 200 tokens. */
export function lesson(allowed: readonly string[]): string {
  const shown: string[] = [];
  for (const pattern of allowed) if ([...shown, pattern].join(', ').length <= 70) shown.push(pattern);
  const more = shown.length < allowed.length ? ', and more in the policy' : '';
  return `Waybill routes and verifies subagent work. If a task's rule can be written down, open its prompt with:
\`\`\`waybill
items: src/**/*.ts # omit for one task
step: Rename old to new
output: Edited files
check: '! grep -qw old "$ITEM"' # fails now, passes after
guard: npm test # optional
\`\`\`
Checks may run: ${shown.join(', ') || 'nothing yet'}${more}.
For other work the block holds only \`judgment: <why>\` or \`review: <what>\`. Lookups need none. Trust Waybill's verdict over a worker's claim.`;
}
