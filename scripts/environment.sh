# Sourced by scripts/run and scripts/test. Sets $root and $venv, and leaves the working folder alone.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

find_python() {
    local python
    for python in ${PYTHON:-python3.11 python3.12 python3.13 python3}; do
        if "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    echo "lgm needs Python 3.11, 3.12 or 3.13. Install one, or name it with PYTHON=..." >&2
    return 1
}

# ensure_environment EXTRAS: make .venv hold lgm and these extras, at the pinned versions.
ensure_environment() {
    local stamp=$venv/.installed-$1 unfinished=$venv/.unfinished wanted python
    wanted=$({ echo "$root"; cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum)
    if [[ -x $venv/bin/python && -x $venv/bin/lgm && -f $stamp && $(<"$stamp") == "$wanted" ]]; then
        return
    fi
    # An interrupted first install can leave half a package, which pip would take for a whole one.
    if [[ -e $unfinished ]] || ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -m venv --clear "$venv"
        touch "$unfinished"
    fi
    echo "Installing lgm into $venv. The first time takes a few minutes." >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint "$root/constraints.txt" --editable "$root[$1]" >&2
    echo "$wanted" >"$stamp"
    rm -f "$unfinished"
}
