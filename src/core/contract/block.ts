export interface Block {
  text: string;
  /** The prompt's line that holds the opening fence, from 1. */
  line: number;
  /** Where it stands in the prompt, fences included. */
  start: number;
  end: number;
}

const FENCE = /^[ \t]*(`{3,}|~{3,})([^`\n]*)$/gm;

/** The `waybill` blocks that open or close a prompt. One quoted in the middle, or inside another fence, is only text. */
export function findBlocks(prompt: string): Block[] {
  const start = prompt.length - prompt.trimStart().length;
  const end = prompt.trimEnd().length;
  return blocksAnywhere(prompt)
    .filter((block) => block.start <= start || block.end >= end)
    .map((block) => ({ ...block, line: prompt.slice(0, block.start).split('\n').length }));
}

/** Whether the prompt has a block, if only in its middle. */
export function quotesBlock(prompt: string): boolean {
  return blocksAnywhere(prompt).length > 0;
}

function blocksAnywhere(prompt: string): Omit<Block, 'line'>[] {
  if (!/(```|~~~)[ \t]*waybill/i.test(prompt)) return [];
  const blocks: Omit<Block, 'line'>[] = [];
  let open: RegExpExecArray | null = null;
  const close = (opening: RegExpExecArray, bodyEnd: number, fenceEnd: number): void => {
    if (opening[2]?.trim().toLowerCase() !== 'waybill') return;
    const text = prompt.slice(opening.index + opening[0].length + 1, bodyEnd);
    blocks.push({ text, start: opening.index, end: fenceEnd });
  };
  for (const fence of prompt.matchAll(FENCE)) {
    if (!open) {
      open = fence;
    } else if (fence[1]?.startsWith(open[1] ?? '') && fence[2]?.trim() === '') {
      close(open, fence.index, fence.index + fence[0].length);
      open = null;
    }
  }
  // As in Markdown, a fence left open runs to the end.
  if (open) close(open, prompt.length, prompt.length);
  return blocks;
}

/** A prompt's own words. */
export function withoutBlocks(prompt: string): string {
  return findBlocks(prompt)
    .reduceRight((text, { start, end }) => text.slice(0, start) + text.slice(end), prompt)
    .trim();
}
