import { Command } from 'commander';
import { waybillHome } from '../system/home.js';
import { journalsIn } from '../tree/journals.js';
import { addAuditCommand } from './commands/audit.js';
import { addConsultCommand } from './commands/consult.js';
import { addDecideCommand } from './commands/decide.js';
import { addDemoCommand } from './commands/demo.js';
import { addDoctorCommand } from './commands/doctor.js';
import { addInitCommands } from './commands/init.js';
import { addLogCommands } from './commands/log.js';
import { addMcpCommand } from './commands/mcp.js';
import { addPolicyCommand } from './commands/policy.js';
import { addPruneCommand } from './commands/prune.js';
import { addQueueCommand } from './commands/queue.js';
import { addReportCommand } from './commands/report.js';
import { addRunCommands } from './commands/run.js';
import { addSavingsCommand } from './commands/savings.js';
import { addTrustCommand } from './commands/trust.js';
import { addUiCommand } from './commands/ui.js';
import { addUndoCommand } from './commands/undo.js';
import { examples, tellUser } from './output.js';

declare const WAYBILL_VERSION: string;

/** Each command's file declares its flags, and loads its work only when it runs: start-up stays quick. */
export function buildProgram(): Command {
  const program = new Command('waybill')
    .description('Gate, verify and record the work that coding agents hand to other agents.')
    .version(WAYBILL_VERSION)
    .exitOverride()
    .showSuggestionAfterError()
    .hook('preAction', recoverInterrupted)
    .addHelpText('after', examples('waybill demo', 'waybill report', 'waybill init --mode observe'));

  // Set up
  addInitCommands(program);
  addTrustCommand(program);
  addPolicyCommand(program);
  addDoctorCommand(program);

  // Hand out work
  addRunCommands(program);
  addUndoCommand(program);
  addQueueCommand(program);
  addMcpCommand(program);
  addDemoCommand(program);

  // Ask and decide
  addAuditCommand(program);
  addConsultCommand(program);
  addDecideCommand(program);

  // Look back
  addLogCommands(program);
  addReportCommand(program);
  addSavingsCommand(program);
  addUiCommand(program);
  addPruneCommand(program);

  return program;
}

/** Whatever the command, an apply or an undo that was cut short is settled before it. */
async function recoverInterrupted(): Promise<void> {
  const home = waybillHome();
  if (journalsIn(home).length > 0) await (await import('../tree/journal.js')).recoverTrees(home, process.env, tellUser);
}
