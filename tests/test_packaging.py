import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {"lgm": "lgm", "conf": "lgm/conf", "experiments": "lgm/experiments"}


def test_the_wheel_holds_every_source_file(tmp_path):
    # Built from a copy, because a stale build/ folder would hide a missing file.
    expected = set()
    for folder, package in INSTALLED_AS.items():
        copy = shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
        expected |= {
            f"{package}/{path.relative_to(copy).as_posix()}" for path in copy.rglob("*") if path.is_file()
        }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", tmp_path]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("lgm/")} == expected


# Stands in for Python, venv and pip. It logs each call, and its pip fails while `offline` exists.
FAKE_PYTHON = """#!/usr/bin/env bash
echo "$*" >>"$LOG"
case "$2 $3" in
"venv --clear") rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python" ;;
"pip install")
    [[ -e offline ]] && exit 1
    printf '#!/bin/sh\\necho "$PWD $*"\\n' >"${0%/*}/lgm"; chmod +x "${0%/*}/lgm" ;;
esac
"""


def test_the_run_script_installs_once_recovers_and_stays_in_the_callers_folder(tmp_path):
    clone, log, python = tmp_path / "a clone", tmp_path / "log", tmp_path / "python"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, clone)
    python.write_text(FAKE_PYTHON)
    python.chmod(0o755)

    def run():
        log.write_text("")
        environment = os.environ | {"PYTHON": str(python), "LOG": str(log), "PWD": str(tmp_path)}
        done = subprocess.run(
            [clone / "scripts/run", "a=1"], cwd=tmp_path, env=environment, capture_output=True
        )
        return (
            done.stdout.decode().strip(),
            "venv --clear" in log.read_text(),
            "pip install" in log.read_text(),
        )

    (tmp_path / "offline").touch()
    assert run() == ("", True, True)
    (tmp_path / "offline").unlink()
    assert run() == (f"{tmp_path} a=1", True, True)
    assert run() == (f"{tmp_path} a=1", False, False)
    (clone / "constraints.txt").write_text("numpy==2.0.0\n")
    assert run() == (f"{tmp_path} a=1", False, True)
