# waybill decide examples/decide/shots/postpone.yaml --now 2026-03-02T09:00:00Z
question: The render farm is full. Which shot do we postpone?
key: id
sources:
  shots: { file: shots.csv }
  load: { command: [node, queue-depth.mjs], timeoutSeconds: 5 }
fields:
  approved: bool
  priority: [standard, director_flagged]
  depends_on: list
  deadline: timestamp
  queue: number
exclude:
  - { id: client-approved, when: item.approved }
  - { id: director-flagged, when: 'item.priority == "director_flagged"' }
  - { id: has-dependents, when: 'dependents(item, "depends_on") > 0' }
rank:
  - { id: slack, by: item.deadline - now, order: desc }
  - { id: queue, by: item.queue, order: desc }
tests:
  - name: a shot that another needs stays, though it has the most slack
    now: 2026-03-02T09:00:00Z
    sources:
      shots:
        - { id: a, approved: false, priority: standard, depends_on: [], deadline: 2026-03-09 }
        - { id: b, approved: false, priority: standard, depends_on: [a], deadline: 2026-03-03 }
    expect: { pick: b, excluded: [a] }
  - name: a shot whose approval is unknown stays
    sources:
      shots:
        - { id: a, priority: standard, depends_on: [], deadline: 2026-03-09 }
    expect: { pick: null }
