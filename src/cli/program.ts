import { Command } from 'commander';
import { addAuditCommand } from './commands/audit.js';
import { addConsultCommand } from './commands/consult.js';
import { addDecideCommand } from './commands/decide.js';
import { addReportCommand } from './commands/report.js';

declare const WAYBILL_VERSION: string;

/** Each command's file declares its flags, and loads its work only when it runs: start-up stays quick. */
export function buildProgram(): Command {
  const program = new Command('waybill')
    .description('Gate, verify and record the work that coding agents hand to other agents.')
    .version(WAYBILL_VERSION)
    .exitOverride()
    .showSuggestionAfterError();

  // Set up

  // Hand out work

  // Ask and decide
  addAuditCommand(program);
  addConsultCommand(program);
  addDecideCommand(program);

  // Look back
  addReportCommand(program);

  return program;
}
