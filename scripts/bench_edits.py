"""Measures the time from an edit to its result, on the examples in Python and TypeScript.

Run it as `python3 scripts/bench_edits.py [CHATTREE]`; by default it takes the release build. It
needs Node.js.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNS = 9
# Each example, the command that installs its tools, the file to edit, a tool, and text in its answer.
EXAMPLES = [
    (
        "feed-digest",
        "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt",
        "app.py",
        "digest",
        "Nothing new",
    ),
    ("release-watch", "npm install", "src/index.ts", "releases", "Nothing is watched"),
]


def timed(line: str, folder: Path, expected: str = "") -> float:
    start = time.perf_counter()
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0 or expected not in done.stdout:
        sys.exit(f"{line} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def measure(folder: Path, setup: str, source: str, tool: str, text: str) -> str:
    timed(f"chattree create sdk && {setup}", folder)
    build = timed("chattree build", folder)
    original, times = (folder / source).read_text(), []
    for run in range(RUNS):
        (folder / source).write_text(original.replace(text, f"Edit {run}"))
        times.append(timed(f"chattree run . --tool {tool} --grant-all", folder, f"Edit {run}"))
    (folder / source).write_text(f"{original}\n")
    test = timed("chattree test", folder)
    later = statistics.median(times[1:])
    return f"{build:.0f} s | {times[0]:.2f} s | {later:.2f} s | {test:.2f} s"


def main() -> None:
    binary = Path(sys.argv[1] if sys.argv[1:] else ROOT / "target/release/chattree").resolve()
    print("| Example | `build` | First edit, `run` | Later edits, `run` | An edit, `test` |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CHATTREE_HOME"] = f"{scratch}/home"
        os.environ["PATH"] = f"{binary.parent}{os.pathsep}{os.environ['PATH']}"
        for name, *steps in EXAMPLES:
            folder = shutil.copytree(ROOT / "examples" / name, Path(scratch, name), symlinks=True)
            print(f"| `{name}` | {measure(folder, *steps)} |", flush=True)


if __name__ == "__main__":
    main()
