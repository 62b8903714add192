# waybill decide examples/decide/branches/delete.yaml --now 2026-03-02T09:00:00Z
question: Which branch is the safest to delete?
key: branch
sources:
  branches: { file: branches.csv }
  # In real use: { url: "https://deploys.example.com/by-branch", tokenEnv: DEPLOY_TOKEN, key: ref }
  deployments: { file: deployments.jsonl, key: ref, fields: [environments] }
fields: { merged: bool, last_commit: timestamp, based_on: list, environments: list }
exclude:
  - { id: long-lived, when: 'item.branch == "main" || item.branch.startsWith("release/")' }
  - { id: not-merged, when: "!item.merged" }
  - { id: deployed, when: "size(item.environments) > 0" }
  - { id: built-upon, when: 'dependents(item, "based_on") > 0' }
  - { id: recent, when: 'now - item.last_commit < duration("336h")' }
rank:
  - { id: quiet, by: now - item.last_commit, order: desc }
tests:
  - name: nothing goes while the deployments are unknown
    now: 2026-03-02
    sources:
      branches:
        - { branch: fix/old, merged: true, last_commit: 2025-01-01, based_on: [] }
    expect: { pick: null, excluded: [fix/old] }
