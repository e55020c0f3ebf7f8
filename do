#!/bin/sh
# Sets up .venv if need be, then runs the demo or the tests.
set -eu
cd "$(dirname "$0")"

refuse() { echo "$1" >&2; exit 2; }

case "${1:-}" in
    demo) command="harness run --systems all --tasks demo --out build/demo" ;;
    test) command="pytest -n 2 --dist loadfile --no-loadscope-reorder" ;;
    *) refuse "Usage: ./do demo|test [OPTION...]" ;;
esac
shift

# On Linux the usual torch brings gigabytes of CUDA libraries. It is the one to fall back on.
install_cpu_torch() {
    [ "$(uname -s)" = Darwin ] || nvidia-smi -L >/dev/null 2>&1 ||
        .venv/bin/pip install --quiet --upgrade --retries 1 \
            --index-url https://download.pytorch.org/whl/cpu torch 2>/dev/null ||
        echo "torch's CPU build is out of reach, so its CUDA build is installed." >&2
}

if ! cmp -s pyproject.toml .venv/installed; then
    case "$(uname -s) $(uname -m)" in
        "Linux x86_64" | "Linux aarch64" | "Darwin arm64") ;;
        "Darwin "*) refuse "style-harness cannot run on an Intel Mac: torch has no build for it." ;;
        MINGW* | MSYS* | CYGWIN*) refuse "style-harness cannot run on Windows itself. Use WSL." ;;
        *) refuse "style-harness needs 64-bit Linux, or a Mac with Apple silicon." ;;
    esac
    ! ldd --version 2>&1 | grep -qi musl || refuse "style-harness needs glibc, which torch is built for."
    python=python$(cat .python-version)
    "$python" -c '' 2>/dev/null || refuse "style-harness needs $python on the PATH."
    [ -d .venv ] || "$python" -m venv .venv
    [ -d ".venv/lib/$python" ] || refuse "The .venv folder is another Python's. Remove it, and run this again."
    install_cpu_torch
    .venv/bin/pip install --quiet --editable '.[dev]'
    cp pyproject.toml .venv/installed
fi
exec .venv/bin/$command "$@"
