"""A line that shows a long fit going on. A short one shows nothing."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

QUIET_SECONDS, REFRESH_SECONDS = 3.0, 0.5

_line: ContextVar[tqdm | None] = ContextVar("line", default=None)
# A worker that was forked in the middle of drawing would inherit tqdm's lock for ever.
_drawing = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
    )


@contextmanager
def progress_line(shown: bool = True) -> Iterator[None]:
    """The outermost one decides. Its clock runs by itself, so it serves a plug-in that reports nothing."""
    if _line.get() is not None:
        yield
        return
    layout = "{desc}: {elapsed}{postfix}"
    with (
        tqdm(desc="Fitting", bar_format=layout, delay=QUIET_SECONDS, leave=False, disable=not shown) as line,
        ticking(line),
    ):
        token = _line.set(line)
        try:
            yield
        finally:
            _line.reset(token)


@contextmanager
def ticking(bar: tqdm) -> Iterator[None]:
    """Keeps the time on `bar` running between its updates."""
    if bar.disable:
        yield
        return
    ended, bar.miniters, bar.dynamic_miniters = threading.Event(), 0, False

    def keep_time() -> None:
        while not ended.wait(REFRESH_SECONDS):
            with _drawing:
                bar.update(0)

    clock = threading.Thread(target=keep_time, daemon=True)
    clock.start()
    try:
        yield
    finally:
        ended.set()
        clock.join()


def now_doing(step: str) -> None:
    if (line := _line.get()) is not None:
        line.set_postfix_str(step, refresh=False)


def now_counting(position: str) -> None:
    """Where a series of fits stands. It stays on the line while their steps change."""
    if (line := _line.get()) is not None:
        line.set_description_str(f"Fitting {position}", refresh=False)
