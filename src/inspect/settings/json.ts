export { parse as parseJson } from 'jsonc-parser';
