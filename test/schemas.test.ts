import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { presetText } from '../src/core/policy/presets.js';
import { installPacked } from './support/packed.js';
import { checkout, scratch } from './support/scratch.js';

const shipped = (path) => readFileSync(join(checkout, path), 'utf8');
const problemOf = (schema, yaml) =>
  new AjvJsonSchemaValidator().getValidator(JSON.parse(schema))(parse(yaml)).errorMessage;

it.each([
  ['policy', 'version: 1', 'version: 1\nmode: watch'],
  ['policy', presetText('strict', { offsite: 'batch' }), 'version: 1\nworkers: { a: { kind: api } }'],
  ['policy', shipped('examples/rename/waybill.yaml'), 'version: 1\nrules: [{ id: a, atmost: haiku }]'],
  ['contract', shipped('examples/rename/rename.yaml'), '{ step: a, check: b }'],
  ['contract', '{ items: [101, a], step: a, output: b, check: c, scope: src/** }', '{ step: a, output: b, chek: c }'],
  ['contract', 'judgment: No rule fits.', '{ judgment: a, review: b }'],
  ['audit', shipped('examples/audit/audit.yaml'), '{ items: a, question: b, sample: -1 }'],
  ['decision', shipped('examples/decide/shots/postpone.yaml'), '{ key: id, sources: { a: { path: b } } }'],
  ['decision', shipped('examples/decide/branches/delete.yaml'), 'key: id'],
  ['prices', 'models: { qwen3: { input: 0.2, output: 0.6 } }', 'models: { qwen3: { input: $1, output: 2 } }'],
])('has a %s schema that takes a good file and refuses a bad one (%#)', (name, good, bad) => {
  const schema = shipped(`schemas/${name}.json`);
  expect(problemOf(schema, good)).toBeUndefined();
  expect(problemOf(schema, bad)).toBeDefined();
});

it('points the policy at its schema only where the whole team has it', async () => {
  const box = scratch();
  await box.waybill(['init']);
  expect(box.read('waybill.yaml')).not.toContain('$schema');
  installPacked(box);
  for (const preset of ['strict', 'default']) expect((await box.waybill(['init', '--preset', preset])).code).toBe(0);
  expect((await box.waybill(['init', '--mode', 'observe'])).code).toBe(0);
  const [, path] = /^# yaml-language-server: \$schema=(node_modules.*)\n# Waybill/.exec(box.read('waybill.yaml'));
  expect(problemOf(box.read(path), box.read('waybill.yaml'))).toBeUndefined();
});
