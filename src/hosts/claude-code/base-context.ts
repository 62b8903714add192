// The parts of the base context, as Claude Code's transcript records them. None of these records is a documented format.
import type { BaseKind, BasePiece } from '../../ledger/traces.js';
import { loggedBytes, text } from '../history.js';

/** The attachments that list a part of the base context. */
export interface Listing {
  type?: string;
  files?: { path?: string; content?: string }[];
  content?: string;
  names?: string[];
  addedNames?: string[];
  addedLines?: string[];
  addedBlocks?: string[];
  isInitial?: boolean;
}

/** Of an `api-request-shape`. */
export interface RequestShape {
  system?: { text?: string }[];
  tools?: { name?: string; defer_loading?: boolean }[];
}

const listOf = <Item>(value: Item[] | undefined): Item[] => (Array.isArray(value) ? value : []);
const sizeOf = (value: unknown): number => Buffer.byteLength(text(value) ?? '');

/** A server's name as it stands in the names of its tools. */
export function serverKey(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}

function serverOf(tool: string): string | undefined {
  return /^mcp__(.+?)__/.exec(tool)?.[1];
}

/** Each part is listed again after a compaction, and counts once. */
export class BaseContext {
  /** Later shapes add only the tools that a search has loaded, which are no part of the base. */
  hasShape = false;
  private pieces = new Map<string, BasePiece>();

  onShape({ system, tools }: RequestShape = {}): void {
    if (this.hasShape) return;
    this.hasShape = true;
    const bytes = listOf(system).reduce((sum, block) => sum + sizeOf(block?.text), 0);
    this.#set('system', '', bytes);
    for (const tool of listOf(tools)) if (!tool?.defer_loading) this.#tool(tool?.name, loggedBytes(tool));
  }

  onListing(listing: Listing = {}): void {
    const names = listOf(listing.addedNames);
    switch (listing.type) {
      case 'instructions':
        for (const file of listOf(listing.files)) this.#set('instructions', file?.path, sizeOf(file?.content));
        break;
      case 'skill_listing':
        this.#skills(listing);
        break;
      case 'agent_listing_delta':
        if (listing.isInitial !== false) this.#set('agents', '', sizeOf(listOf(listing.addedLines).join('\n')));
        break;
      case 'deferred_tools_delta':
        for (const name of names) this.#tool(name, sizeOf(name) + 1);
        break;
      case 'mcp_instructions_delta':
        for (const [index, name] of names.entries())
          this.#set('mcp-notes', serverKey(String(name)), sizeOf(listOf(listing.addedBlocks)[index]));
    }
  }

  /** A server's tools are one piece. */
  list(): BasePiece[] {
    const servers = new Map<string, number>();
    const pieces = [...this.pieces.values()].filter(([kind, name, bytes]) => {
      const server = kind === 'tool' ? serverOf(name) : undefined;
      if (server) servers.set(server, (servers.get(server) ?? 0) + bytes);
      return !server;
    });
    return [...pieces, ...[...servers].map(([name, bytes]): BasePiece => ['mcp', name, bytes])];
  }

  /** A description may run over several lines, and hold a list of its own. */
  #skills({ content, names }: Listing): void {
    let [skill, bytes] = ['', 0];
    for (const line of (text(content) ?? '').split('\n')) {
      const name = /^- (\S+?)(?:: |$)/.exec(line)?.[1];
      if (name && (!Array.isArray(names) || names.includes(name))) [skill, bytes] = [name, 0];
      bytes += sizeOf(line) + 1;
      if (skill) this.#set('skill', skill, bytes);
    }
  }

  #tool(name: unknown, bytes: number): void {
    this.#set('tool', name, Math.max(bytes, this.pieces.get(`tool ${name}`)?.[2] ?? 0));
  }

  #set(kind: BaseKind, name: unknown, bytes: number): void {
    if (typeof name === 'string' && bytes > 0) this.pieces.set(`${kind} ${name}`, [kind, name, bytes]);
  }
}
