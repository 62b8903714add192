import * as z from 'zod';
import { consultAdvisers } from '../../library/consult.js';
import { formatConsultation } from '../../views/consultation.js';
import { defineTool } from '../tool.js';

export const consultTool = defineTool({
  name: 'consult',
  description: 'Get a second opinion from a model that has not seen this conversation.',
  input: z.strictObject({
    question: z.string(),
    files: z.array(z.string()).optional().describe('Paths or globs to send'),
    base: z.string().optional().describe('Send the diff since this revision, such as HEAD'),
    workers: z.array(z.string()).optional().describe("Names in Waybill's policy"),
  }),
  async call({ question, files, base, workers }, options) {
    const result = await consultAdvisers({ question, files, diffFrom: base, workers }, options);
    const advisers = result.advisers.map(({ worker, status, dispatchId, costUsd }) => ({
      worker,
      status,
      dispatchId,
      costUsd,
    }));
    return { digest: formatConsultation(result), facts: { id: result.id, advisers } };
  },
});
