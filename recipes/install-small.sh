#!/usr/bin/env bash
# Install only what translating and serving need, without PyTorch or matplotlib. It needs a C compiler.
#
#     bash recipes/install-small.sh [FOLDER]
set -euo pipefail
# shellcheck source=recipes/common.sh
. "$(dirname "$0")/common.sh"

folder=${1:-rnnmt-small}
python=$(find_python)
[ ! -e "$folder" ] || [ -f "$folder/pyvenv.cfg" ] || fail "$folder exists and is not a virtual environment"
# The environment borrows pip, which would be a sixth of its size.
installer=$(mktemp -d)
trap 'rm -rf "$installer"' EXIT
"$python" -m venv "$installer"
"$installer/bin/python" -m pip install --quiet --disable-pip-version-check 'pip>=23'
"$python" -m venv --without-pip "$folder"
install() {
    "$installer/bin/python" -m pip --python "$folder/bin/python" install --quiet --disable-pip-version-check "$@"
}

"$python" - "$ROOT/pyproject.toml" >"$installer/needed.txt" <<'PYTHON'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    needed = tomllib.load(file)["project"]["dependencies"]
print(*(each for each in needed if not each.startswith(("torch", "matplotlib", "sacrebleu"))), sep="\n")
PYTHON
say "Installing into $folder"
install --no-compile --constraint "$ROOT/constraints.txt" --requirement "$installer/needed.txt"
install --no-deps --force-reinstall "$ROOT"
# What no run reads: the libraries' own tests, and headers for building on them.
find "$folder/lib" -type d \( -name tests -o -name includes -o -name f2py \) -prune -exec rm -rf {} +
"$folder/bin/python" -c 'import rnnmt.backends.native._kernels' 2>/dev/null ||
    fail "the native backend was not built: install a C compiler and Python's headers, and run this again"
say "$(du -sm "$folder" | cut -f 1) MB. Run $folder/bin/rnnmt translate, or serve"
