"""The example notes for the demo's server, order-prd."""

import shutil
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


def copy_examples(folder: Path) -> None:
    """A copy, so that what is saved in the demo never lands in the installed package or the checkout."""
    in_wheel = _PACKAGE / "example_notes"
    source = in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "knowledge"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
