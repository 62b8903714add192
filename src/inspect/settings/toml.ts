// Each parser has a file of its own, so that it is loaded only for a change that needs it.
export { parse as parseToml } from 'smol-toml';
