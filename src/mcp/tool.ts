import type { CallToolResult, McpServer, ServerContext } from '@modelcontextprotocol/server';
import type * as z from 'zod';
import { describeError, WaybillError } from '../core/errors.js';
import { clipMiddle, number, printable } from '../core/text.js';
import type { AuditOptions, Document, Progress } from '../library/types.js';
import { userHome } from '../system/home.js';
import { isInside, projectRoot } from '../system/project.js';

/** Claude Code moves a much longer result to a file. */
const MOST_CHARACTERS = 24_000;
/** An attempt can be silent for longer than a client waits between two signs of life. */
const HEARTBEAT_MS = 10_000;

/** Every call is a model's, whoever it says it speaks for. */
export interface CallOptions extends AuditOptions {
  author: 'model';
  cwd: string;
}

export interface ToolResult {
  digest: string;
  /** The few facts that a program would branch on. */
  facts: Record<string, unknown>;
}

export interface Tool<Input extends z.ZodObject> {
  name: string;
  /** Paid for on every turn. */
  description: string;
  input: Input;
  /** It starts no worker and changes no file of the project. */
  readOnly?: boolean;
  call(input: z.output<Input>, options: CallOptions): Promise<ToolResult>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): (server: McpServer, cwd: string) => void {
  const { name, description, input, readOnly } = tool;
  const config = { description, inputSchema: input as z.ZodObject, annotations: { readOnlyHint: readOnly ?? false } };
  return (server, cwd) => {
    server.registerTool(name, config, (given, context) => answer(tool, given as z.output<Input>, cwd, context));
  };
}

/** The one of `text` and `file` that a call gives. `key` is the tool's name for the text. */
export function documentOf(key: string, text: string | undefined, file: string | undefined): Document {
  if (text !== undefined && file === undefined) return { text };
  if (file !== undefined && text === undefined) return { file };
  throw new WaybillError(`give one of \`${key}\` and \`file\``);
}

async function answer<Input extends z.ZodObject>(
  tool: Tool<Input>,
  input: z.output<Input>,
  cwd: string,
  context: ServerContext,
): Promise<CallToolResult> {
  const notes: string[] = [];
  const withNotes = (text: string): string => printable(clipMiddle([text, ...notes].join('\n'), MOST_CHARACTERS));
  const { onProgress, stop } = progressOf(context);
  try {
    refuseUnbounded(cwd);
    const onNotice = (notice: string): void => void notes.push(`Note: ${notice}`);
    // Gemini CLI passes on a variable that is not set as one that is empty.
    const env = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value));
    const options = { author: 'model', cwd, env, signal: context.mcpReq.signal, onProgress, onNotice } as const;
    const { digest, facts } = await tool.call(input, options);
    const text = withNotes(digest);
    // A host shows its model one of the two, so each holds the digest.
    return { content: [{ type: 'text', text }], structuredContent: { ...facts, digest: text } };
  } catch (error) {
    return { content: [{ type: 'text', text: withNotes(describeError(error)) }], isError: true };
  } finally {
    stop();
  }
}

/** Some clients start their servers in `/`, where "inside the project" would hold nothing back. */
function refuseUnbounded(cwd: string): void {
  const root = projectRoot(cwd);
  if (isInside(root, root, userHome())) {
    throw new WaybillError(`Waybill's server was started in ${root}, which holds the whole home folder`, {
      hint: 'Tell the user to start it in a project.',
    });
  }
}

function progressOf({ mcpReq }: ServerContext): { onProgress(progress: Progress): void; stop(): void } {
  const progressToken = mcpReq._meta?.progressToken;
  let message = 'starting';
  // The protocol wants a number that rises with every notification, which a count of items does not.
  let progress = 0;
  const send = (): void => {
    if (progressToken === undefined || mcpReq.signal.aborted) return;
    const params = { progressToken, progress: ++progress, message };
    // A client that has gone also aborts the call.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
  const heartbeat = setInterval(send, HEARTBEAT_MS);
  return {
    onProgress({ stage, done, total }) {
      const before = message;
      message = `${stage}: ${number(done)} of ${number(total)}`;
      if (message !== before) send();
    },
    stop: () => clearInterval(heartbeat),
  };
}
