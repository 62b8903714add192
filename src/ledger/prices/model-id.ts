// A model's id as gateways, clouds and local servers write it.

export interface ModelId {
  /** Its maker's id for it. */
  id: string;
  /** The names under which `prices.yaml` may hold it, the most exact first. */
  names: string[];
  /** Its id at OpenRouter, where a log says that it ran there or that may be so. */
  routed: string | null;
  /** It is served from open weights, so that no maker's price applies. */
  selfHosted: boolean;
  /** Bedrock's endpoint: `global`, a region's prefix, or empty. Null off Bedrock. */
  bedrock: string | null;
}

const BEDROCK = /^(?:([a-z-]+)\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/;
const LOCAL_SERVER =
  /^(ollama(_chat)?|lm_?studio|(hosted_)?vllm|llamafile|llama\.?cpp|local|hf\.co|mlx-community|unsloth)\//;
/** Ollama's tag, a count of parameters, a quantised file, or the name of weights that their maker serves under another. */
const OPEN_WEIGHTS = /:|(^|[-_])\d+(\.\d+)?b($|[-_])|gguf|-(awq|gptq|mlx|q\d)|^deepseek-r1/;

export function readModelId(model: string): ModelId {
  const written = model.toLowerCase().replace(/\[1m\]$/, '');
  const last = written.slice(written.lastIndexOf('/') + 1);
  const [, region = '', bedrockId] = BEDROCK.exec(last) ?? [];
  const own = (bedrockId ?? last).replace('@', '-').replace(/:(nitro|floor|online|exacto|thinking|beta)$/, '');
  const id = own.startsWith('claude-') ? own.replaceAll('.', '-') : own;
  const isLocal = LOCAL_SERVER.test(written);
  const selfHosted = isLocal || OPEN_WEIGHTS.test(id);
  const mayBeRouted =
    written.startsWith('openrouter/') || (written.includes('/') && (!selfHosted || id.endsWith(':free')));
  return {
    id,
    names: [written, last, id, undated(id), id.replace(/:.*/, '')],
    routed: mayBeRouted && !isLocal ? written.replace(/^openrouter\//, '') : null,
    selfHosted,
    bedrock: bedrockId === undefined ? null : region,
  };
}

export function undated(id: string): string {
  return id.replace(/-\d{8}$/, '');
}
