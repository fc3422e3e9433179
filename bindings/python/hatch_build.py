"""Puts the C library and the `chattree` command into the wheel.

cargo builds both, unless CHATTREE_BUILD_DIR names a folder that has them.
"""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = {"darwin": "libchattree_c.dylib", "win32": "chattree_c.dll"}.get(
    sys.platform, "libchattree_c.so"
)
COMMAND = "chattree.exe" if sys.platform == "win32" else "chattree"


class NativeFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        workspace = Path(self.root, "../..").resolve()
        folder = Path(os.environ.get("CHATTREE_BUILD_DIR") or build(workspace)).resolve()
        build_data["force_include"][str(folder / LIBRARY)] = f"chattree/{LIBRARY}"
        build_data["shared_scripts"][str(folder / COMMAND)] = COMMAND
        build_data["extra_metadata"][str(workspace / "LICENSE")] = "LICENSE"
        # ctypes loads the library, so one wheel serves every version of Python.
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")


def build(workspace: Path) -> Path:
    # Built beside the plugins' SDK, the library would export a function of that on macOS and Windows.
    packages = ["-p", "chattree", "-p", "chattree-c"]
    subprocess.run(
        ["cargo", "build", "--locked", "--release", *packages], cwd=workspace, check=True
    )
    metadata = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    target = json.loads(subprocess.check_output(metadata, cwd=workspace))["target_directory"]
    return Path(target, "release")


def platform_tag() -> str:
    if sys.platform == "darwin":
        # Python may be built for two processors, and cargo builds for one.
        return f"macosx_11_0_{os.uname().machine}"
    return sysconfig.get_platform().replace("-", "_")
