import io
import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from lgm.experiments.cli import main
from wandb.proto.wandb_internal_pb2 import Record


@pytest.fixture(scope="session")
def lgm_command():
    """Run the command in this process, which spares each test the imports."""

    def run(folder, *arguments, raises=()):
        out, err, status = io.StringIO(), io.StringIO(), 0
        error = None
        argv = patch.object(sys, "argv", ["lgm", *map(str, arguments)])
        with argv, chdir(folder), redirect_stdout(out), redirect_stderr(err):
            try:
                main()
            except SystemExit as stop:
                status = stop.code
            except raises as fault:
                status, error = 1, fault
        return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue(), error=error)

    return run


@pytest.fixture(scope="session")
def offline_run():
    """What a job's offline W&B run holds, read from its log of records."""

    def read(folder):
        (path,) = folder.glob("wandb/offline-run-*/*.wandb")
        run = SimpleNamespace(logged={}, steps=0)
        for record in _records(path.read_bytes()):
            if record.HasField("run"):
                run.name, run.group = record.run.display_name, record.run.run_group
                run.tags, run.project = list(record.run.tags), record.run.project
                run.config = {item.key: json.loads(item.value_json) for item in record.run.config.update}
            elif record.HasField("exit"):
                run.exit_code = record.exit.exit_code
            elif record.HasField("history"):
                run.steps += 1
                keys = ((item.key or item.nested_key[0], item) for item in record.history.item)
                run.logged |= {key: json.loads(item.value_json) for key, item in keys if key[0] != "_"}
        return run

    return read


def _records(data, block=32768):
    """LevelDB's log format, after a header of 7 bytes: a record is cut into pieces at the ends of blocks."""
    at, pieces = 7, b""
    while at + 7 <= len(data):
        if block - at % block < 7:
            at += block - at % block
            continue
        length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        pieces += data[at + 7 : at + 7 + length]
        at += 7 + length
        if kind in (1, 4):  # whole, or last
            yield Record.FromString(pieces)
            pieces = b""
