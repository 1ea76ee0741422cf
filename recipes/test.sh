#!/usr/bin/env bash
# Install rnnmt with its development tools, and run the tests. Arguments go to pytest.
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

use_rnnmt '[dev]'
cd "$ROOT"
python -m compileall -q rnnmt # many tests start a process
python -m pytest --numprocesses 2 --dist worksteal "$@"
