# Two scripted workers, so that the audit runs with no model. For real ones, add --screen haiku --judge opus.
version: 1
workers:
  quick: { kind: command, command: [node, worker.mjs] }
  careful: { kind: command, command: [node, worker.mjs] }
