import * as z from 'zod';
import { askerOf } from '../../ask/asker.js';
import { formatConsultation } from '../../cli/views/consultation.js';
import { consult } from '../../consult/consult.js';
import { gatherMaterial } from '../../consult/material.js';
import { withContext } from '../../library/context.js';
import { workerNamed } from '../../policy/load.js';
import { projectRoot } from '../../system/project.js';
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
  call: ({ question, files, base, workers = [] }, options) =>
    withContext(options, async (context) => {
      const { cwd, env, inForce } = context;
      const { signal, onProgress } = options;
      const project = projectRoot(cwd);
      const names = new Set(workers.length > 0 ? workers : inForce.policy.ladder.slice(-1));
      const result = await consult(askerOf(context, signal), {
        question,
        project,
        advisers: [...names].map((name) => workerNamed(inForce, name)),
        material: await gatherMaterial({ cwd, env, files, diffFrom: base, root: project, signal }),
        onProgress: (done, total) => onProgress?.({ stage: 'advise', done, total }),
      });
      const advisers = result.advisers.map(({ worker, status, dispatchId, costUsd }) => ({
        worker,
        status,
        dispatchId,
        costUsd,
      }));
      return { digest: formatConsultation(result), facts: { id: result.id, advisers } };
    }),
});
