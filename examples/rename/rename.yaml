items: src/*.js
step: Rename fmt to formatMoney.
output: The edited files.
check: '! grep -w fmt "$ITEM"'
guard: node --test
