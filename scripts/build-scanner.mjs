import asc from 'assemblyscript/asc';

/** Compiles the scanner of Claude Code's logs. It allocates nothing, so it needs no runtime and imports nothing. */
export async function buildScanner() {
  const flags = '--outFile dist/scanner.wasm -O3 --enable simd --runtime stub --use abort=';
  const { error, stderr } = await asc.main(['src/hosts/claude-code/scanner/scan.ts', ...flags.split(' ')]);
  if (error) throw new Error(stderr.toString());
}
