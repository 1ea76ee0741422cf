#!/usr/bin/env bash
# What greedy, beam and exact search cost and find: one table and one plot. Without arguments it studies the
# model of quickstart.sh. TOKENIZE is sacreBLEU's tokeniser, and BUDGET is exact search's.
#
#     [COUNT=200] [TOKENIZE=13a] [BUDGET=...] [WORK=work/search-study] bash recipes/search-study.sh [MODEL SOURCE REFERENCE]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

work=${WORK:-work/search-study}
if [ $# -eq 0 ]; then
    WORK=work/quickstart bash "$ROOT/recipes/quickstart.sh" >&2
    set -- work/quickstart/model work/quickstart/test.en work/quickstart/test.de
fi
[ $# -eq 3 ] || fail "give a model, a source file and its reference, or nothing"
use_rnnmt

python "$ROOT/recipes/studies/search.py" "$@" "$work" --count "${COUNT:-200}" --tokenize "${TOKENIZE:-13a}" \
    ${BUDGET:+--budget "$BUDGET"}
say "Wrote $work/table.md and $work/search.png"
