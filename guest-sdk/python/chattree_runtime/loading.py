"""Imports the author's `app.py`: in the build, and again in a call if it has been edited since."""

import functools
import importlib
import linecache
import sys

from wit_world.imports import edits

from chattree_sdk import Plugin

from . import host_calls, memory_files
from .memory_files import PLUGIN

_plugin: Plugin


def load() -> None:
    global _plugin
    host_calls.is_loading = True
    try:
        found = [
            it for it in vars(importlib.import_module("app")).values() if isinstance(it, Plugin)
        ]
    finally:
        host_calls.is_loading = False
    if not found:
        raise LookupError("app.py has no plugin; add `plugin = chattree_sdk.Plugin()` to it")
    _plugin = found[0]
    # This reads the type hints, so that a mistake in one shows now and calls need not read them.
    _plugin.describe()


@functools.cache
def current() -> Plugin:
    files = edits.get()
    if files is not None:
        memory_files.remove_folder(PLUGIN)
        for file in files:
            memory_files.add(f"{PLUGIN}/{file.path}", file.content)
        # By their top names, since a package without `__init__.py` has no file.
        own = {name.partition(".")[0] for name in modules_in(PLUGIN)}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]
        sys.path_importer_cache.clear()
        linecache.clearcache()
        load()
    return _plugin


def modules_in(folder: str) -> dict[str, str]:
    """The file of each module that has been imported from a folder, by the module's name."""
    files = {name: getattr(module, "__file__", None) for name, module in sys.modules.copy().items()}
    return {name: file for name, file in files.items() if file and file.startswith(f"{folder}/")}
