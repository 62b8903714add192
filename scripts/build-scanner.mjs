import { setFlagsFromString } from 'node:v8';

/** Compiles the scanner of Claude Code's logs. It allocates nothing, so it needs no runtime and imports nothing. */
export async function buildScanner() {
  // The compiler is itself WebAssembly, which V8 would spend longer optimising than running.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  const { default: asc } = await import('assemblyscript/asc');
  const flags = '--outFile dist/scanner.wasm -O3 --enable simd --runtime stub --use abort=';
  const { error, stderr } = await asc.main(['src/hosts/claude-code/scanner/scan.ts', ...flags.split(' ')]);
  if (error) throw new Error(stderr.toString());
}
