"""Runs every benchmark in turn, each in a process of its own. `python -m benchmarks.NAME` runs one."""

import subprocess
import sys
from pathlib import Path

failed = []
for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
    print(f"\n## {path.stem}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}"], check=False).returncode:
        failed.append(path.stem)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
