"""Run the code of docs/tutorial.md as it is written, in an empty folder.

python scripts/follow_tutorial.py FOLDER [--pictures]
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from PIL import Image

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCK = re.compile(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
PICTURES = {
    "scalp": "scalp.png",
    "regions": "regions.png",
    "difference": "study/figures/region_differences_1.png",
    "leaderboard": "contest/leaderboard/figures/leaderboard.png",
}
WIDEST = 900


def follow(page: str) -> None:
    """A block under a file's name is saved, a shell block is a command, and the rest is one Python run."""
    session: dict[str, Any] = {}
    sys.path.insert(0, "")
    for name, language, text in BLOCK.findall(page):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")
        elif language == "sh":
            command, *arguments = shlex.split(text)
            subprocess.run([Path(sys.executable).with_name(command), *arguments], check=True)
        else:
            exec(text, session)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pictures", action="store_true", help="renew those of the tutorial")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    follow((DOCS / "tutorial.md").read_text("utf-8"))
    for name, made in PICTURES.items() if arguments.pictures else ():
        picture = Image.open(made).convert("RGB")
        picture.thumbnail((WIDEST, WIDEST))
        picture.quantize(128).save(DOCS / "tutorial" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
