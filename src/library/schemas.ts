import * as z from 'zod';
import { auditSchema } from '../audit/schema.js';
import { contractSchema } from '../core/contract/schema.js';
import { policySchema } from '../core/policy/schema.js';
import { decisionSchema } from '../decide/schema.js';
import { pricesSchema } from '../ledger/prices/overrides.js';

const contractFile = z.union([
  contractSchema,
  z.strictObject({ judgment: z.string().describe("Why the rule of this work can't be written down.") }),
  z.strictObject({ review: z.string().describe('What is to be reviewed.') }),
]);

const FILES = {
  policy: policySchema,
  contract: contractFile,
  audit: auditSchema,
  decision: decisionSchema,
  prices: pricesSchema,
};

/** A JSON Schema for each kind of file that a user writes, in the draft that editors' YAML support reads. */
export function jsonSchemas(): Record<string, object> {
  return Object.fromEntries(
    Object.entries(FILES).map(([name, schema]) => {
      const json = z.toJSONSchema(schema, {
        target: 'draft-7',
        io: 'input',
        override({ jsonSchema, path }) {
          // A contract is read as text throughout, so `items: [101, 102]` is a list of names.
          const isItemName = name === 'contract' && path.includes('items') && path.at(-1) === 'items';
          if (isItemName && jsonSchema.type === 'string') Object.assign(jsonSchema, { type: ['string', 'number'] });
        },
      });
      return [name, { title: `Waybill ${name}`, ...json }];
    }),
  );
}
