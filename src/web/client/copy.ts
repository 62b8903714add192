const TOAST_MS = 2500;

/** A click on a command, or on its button, copies it. That selects nothing, so the page goes on refreshing. */
export function offerCopying(): void {
  let timer = 0;
  document.addEventListener('click', async ({ target }) => {
    const code = (target as Element).closest('.commands :is(button, code)')?.parentElement?.querySelector('code');
    const toast = document.getElementById('toast');
    const isSelecting = (target as Element).matches('code') && getSelection()?.isCollapsed === false;
    if (!code || !toast || isSelecting) return;
    try {
      await navigator.clipboard.writeText(code.textContent ?? '');
      toast.textContent = `Copied: ${code.textContent}`;
    } catch {
      getSelection()?.selectAllChildren(code);
      toast.textContent = 'The browser would not copy it. It is selected for you to copy.';
    }
    clearTimeout(timer);
    timer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
  });
}
