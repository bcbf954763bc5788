"""The generated parts of the manual. Each is the end of a page, from the line `MARK` on."""

from pathlib import Path

from . import api, codes, commands, policy

MARK = "<!-- `make generate` writes the rest of this page from the source. -->"
_PARTS = {
    "commands.md": commands.lines,
    "codes.md": codes.lines,
    "python.md": api.lines,
    "policy.md": policy.lines,
}


def pages(folder: Path) -> dict[Path, str]:
    """What each of those pages should be."""
    made = {}
    for name, lines in _PARTS.items():
        written, _ = (folder / name).read_text(encoding="utf-8").split(MARK)
        made[folder / name] = "\n".join([written + MARK, "", *lines()]).rstrip() + "\n"
    return made
