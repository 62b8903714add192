import { onTestFinished } from 'vitest';

/** Starts `waybill ui` or `waybill demo --ui`, and gives its address. `stop` is Ctrl-C. */
export async function serve(box, args = ['ui']) {
  const running = box.waybill(args);
  const stop = () => {
    running.child.kill('SIGINT');
    return running;
  };
  onTestFinished(stop);
  const url = await new Promise((found, fail) => {
    running.child.stdout.on('data', (text) => /http:\S+/.test(text) && found(/http:\S+/.exec(text)[0]));
    running.then(({ stderr }) => fail(new Error(stderr)));
  });
  return { url, stop };
}
