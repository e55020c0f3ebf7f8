#!/bin/sh
# Sets up .venv if need be, then runs the demo or the tests.
set -eu
cd "$(dirname "$0")"

case "${1:-}" in
    demo) command="harness run --systems all --tasks demo --out build/demo" ;;
    test) command="pytest -n 2 --dist loadfile --no-loadscope-reorder" ;;
    *) echo "Usage: ./do demo|test [OPTION...]" >&2; exit 2 ;;
esac
shift

if ! cmp -s pyproject.toml .venv/installed; then
    for python in python3 python3.12 python3.11 ""; do
        [ -n "$python" ] || { echo "style-harness needs Python 3.11 or 3.12." >&2; exit 2; }
        "$python" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null && break
    done
    "$python" -m venv .venv
    # The release that the published boards were made with.
    .venv/bin/pip install --quiet torch==2.13.0
    .venv/bin/pip install --quiet --editable '.[dev]'
    cp pyproject.toml .venv/installed
fi
exec .venv/bin/$command "$@"
