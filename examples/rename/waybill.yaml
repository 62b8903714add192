# Two scripts stand in for a cheap model and a dear one.
version: 1
ladder: [cheap, dear]
workers:
  cheap: { kind: command, command: [node, workers/rename.js, --sloppy] }
  dear: { kind: command, command: [node, workers/rename.js] }
rules:
  - { id: checked-goes-cheapest, when: dispatch.checkable, atMost: cheap }
