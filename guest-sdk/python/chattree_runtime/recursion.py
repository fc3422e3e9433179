"""Lets a function with `functools.cache` recurse as deeply as it does elsewhere.

A call from C uses WebAssembly's own stack, which ends the instance after a few hundred levels. A
call from Python uses none, so this puts the library's Python version of the cache in place.
"""

import functools
import sys
from pathlib import Path
from typing import Any


def install() -> None:
    in_python: dict[str, Any] = {"__name__": "functools"}
    # With None there, importing the C version fails.
    in_c, sys.modules["_functools"] = sys.modules["_functools"], None  # type: ignore[assignment]
    exec(Path(functools.__file__).read_text(), in_python)
    sys.modules["_functools"] = in_c
    vars(functools)["_lru_cache_wrapper"] = in_python["_lru_cache_wrapper"]
    # Each level now has two frames.
    sys.setrecursionlimit(2 * sys.getrecursionlimit())
