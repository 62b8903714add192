// Inner layers first. A folder may import from its own layer and from those before it.
const layers = [
  ['core'],
  ['system', 'table'],
  ['ledger', 'evidence', 'inspect', 'policy'],
  ['tree'],
  ['dispatch'],
  ['hosts'],
  ['workers'],
  ['ask', 'setup'],
  ['run', 'audit', 'consult', 'decide', 'insight'],
  ['doctor', 'library'],
  ['views'],
  ['cli', 'mcp', 'web', 'hook'],
];
const folders = (names) => `^src/(${names.join('|')})/`;

module.exports = {
  forbidden: [
    ...layers.slice(0, -1).map((layer, index) => ({
      name: `${layer.join('-')}-points-inward`,
      severity: 'error',
      from: { path: folders(layer) },
      to: { path: folders(layers.slice(index + 1).flat()) },
    })),
    {
      name: 'core-does-no-io',
      severity: 'error',
      from: { path: '^src/core/' },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(path|vm|crypto|util)(/posix)?$' },
    },
    {
      name: 'hosts-stand-alone',
      severity: 'error',
      from: { path: '^src/hosts/([^/]+)/' },
      to: { path: '^src/hosts/[^/]+/', pathNot: '^src/hosts/$1/' },
    },
    {
      // scripts/check-writers.mjs holds SQL to the same list.
      name: 'one-writer-of-dispatches',
      severity: 'error',
      from: {
        pathNot: ['^src/dispatch/lifecycle\\.ts$', '^src/insight/import/', '^src/ledger/prune\\.ts$'],
      },
      to: { path: '^src/ledger/writable\\.ts$' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true },
    },
    { name: 'resolves', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    exclude: { path: '\\.test\\.ts$' },
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
