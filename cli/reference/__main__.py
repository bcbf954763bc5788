"""Rewrites the generated parts of the pages in the folder that is given."""

import sys
from pathlib import Path

from . import pages

if __name__ == "__main__":
    for page, text in pages(Path(sys.argv[1])).items():
        page.write_bytes(text.encode())
