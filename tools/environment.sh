# Sourced by the other tools. Defines `prepare`, and sets $root to the checkout.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# prepare DIRECTORY [EXTRAS]: make a virtual environment with the project installed in it, and set $python.
# It installs again only when pyproject.toml has changed or the checkout has moved.
prepare() {
    local venv="$root/$1" base="${PYTHON:-python3}" wanted
    python="$venv/bin/python"
    wanted="$root $(cksum <"$root/pyproject.toml")"
    if [[ -x $python && $(cat "$venv/installed" 2>/dev/null) == "$wanted" ]]; then
        return
    fi
    if ! "$base" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "streamclust needs Python 3.11 or later. Set PYTHON to one, as in: PYTHON=python3.12 $0" >&2
        exit 1
    fi
    echo "Installing streamclust into $1. This takes about a minute, once." >&2
    "$base" -m venv --clear "$venv" >&2
    "$python" -m pip install --quiet --disable-pip-version-check --editable "$root${2:-}" >&2
    echo "$wanted" >"$venv/installed"
}
