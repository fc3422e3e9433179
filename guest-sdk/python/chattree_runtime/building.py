"""Decides what goes into the plugin, while the build still has the files at hand."""

import ast
import gc
import importlib
import importlib.metadata
import os
import re
import sys
import zoneinfo
from collections.abc import Iterator
from pathlib import Path

from . import memory_files
from .loading import modules_in
from .memory_files import PLUGIN

STAGE = Path(__file__).parent.parent
STANDARD_LIBRARY = Path(ast.__file__).parent

# These are imported on the way by common functions. Any other module is compiled at each call that
# imports it, which is slower.
LAZY_MODULES = (
    "_strptime",
    "encodings.ascii",
    "encodings.cp1252",
    "encodings.idna",
    "encodings.latin_1",
    "encodings.utf_8_sig",
    "tokenize",
)
# These need a screen, a terminal or an installer.
UNUSABLE = {
    "_pyrepl",
    "curses",
    "ensurepip",
    "idlelib",
    "pydoc_data",
    "tkinter",
    "turtledemo",
    "venv",
}
NATIVE_SUFFIXES = (".so", ".pyd", ".dylib", ".dll")

left_out: set[str] = set()
"""The author's modules and packages that no import statement leads to."""


def add_own_files() -> None:
    _add(STAGE / "plugin", PLUGIN)
    sys.path[:] = [PLUGIN, *filter(os.path.isdir, sys.path)]
    _add(STAGE / "zoneinfo", "/zoneinfo")
    zoneinfo.reset_tzpath(["/zoneinfo"])


def finish() -> None:
    """Call this once `app` is imported."""
    for name in LAZY_MODULES:
        importlib.import_module(name)
    _import_what_functions_import()
    _drop_unused_code()
    for path in [*_standard_library(), *_dependencies()]:
        _add(path, str(path))
    # The collector would otherwise copy every page of this into each call.
    gc.collect()
    _zero_free_memory()
    gc.freeze()


def _zero_free_memory() -> None:
    """Freed memory keeps its bytes, which the binary would have to hold. It leaves zeros out."""
    # An object's id is its address. Blocks come from the gaps below the last one, until those are full.
    end, blocks = max(map(id, gc.get_objects())) + (4 << 20), []
    for size in (1 << 16, 1 << 12):
        while id(block := bytes(size)) < end:
            blocks.append(block)


def _add(source: Path, target: str) -> None:
    if source.is_dir():
        for entry in source.iterdir():
            if entry.name != "__pycache__":
                _add(entry, f"{target}/{entry.name}")
    elif target.startswith(PLUGIN) or not target.endswith(
        (".a", ".c", ".h", ".pyi", *NATIVE_SUFFIXES)
    ):
        memory_files.add(target, source.read_bytes())


def _import_what_functions_import() -> None:
    """So that a missing or native module fails the build, and not some later call."""
    seen: set[str] = set()
    while new := modules_in(PLUGIN).keys() - seen:
        seen |= new
        for name in sorted(new):
            module = sys.modules[name]
            path = str(module.__file__)
            for statement, is_optional in _imports(ast.parse(Path(path).read_bytes()), False):
                code = compile(ast.Module([statement], []), path, "exec")
                try:
                    exec(code, {"__name__": name, "__package__": module.__package__})
                except ImportError:
                    if not is_optional:
                        raise


def _imports(node: ast.AST, is_optional: bool) -> Iterator[tuple[ast.stmt, bool]]:
    """Each import below `node`, and whether it is under a `try` or an `if`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child, is_optional
        elif not (
            isinstance(child, ast.If)
            and re.search(r"TYPE_CHECKING|__main__", ast.unparse(child.test))
        ):
            yield from _imports(child, is_optional or isinstance(child, ast.Try | ast.If))


def _drop_unused_code() -> None:
    """Leaves out the author's scripts that the plugin never imports, as those may be private."""
    used = {file.split("/")[2] for file in modules_in(PLUGIN).values()}
    memory_files.remove_folder(PLUGIN)
    for path in (STAGE / "plugin").rglob("*"):
        relative = path.relative_to(STAGE / "plugin")
        if path.is_file() and (relative.parts[0] in used or path.suffix != ".py"):
            _add(path, f"{PLUGIN}/{relative}")
        elif path.is_file():
            left_out.add(relative.parts[0].removesuffix(".py"))


def _standard_library() -> list[Path]:
    names = sys.stdlib_module_names - UNUSABLE
    paths = STANDARD_LIBRARY.iterdir()
    return [path for path in paths if path.stem in names or path.name.startswith("_sysconfig")]


def _dependencies() -> set[Path]:
    """The packages that have been imported, whole, with those that they require."""
    paths: set[Path] = set()
    for folder in sys.path:
        if not list(Path(folder).glob("*.dist-info")):
            continue
        paths |= {Path(folder, file.split("/")[2]) for file in modules_in(folder).values()}
        found = importlib.metadata.distributions(path=[folder])
        packages = {_normalize(package.name): package for package in found}
        owned = {name: _top_paths(folder, package) for name, package in packages.items()}
        wanted = [name for name in packages if owned[name] & paths]
        while wanted:
            name = wanted.pop()
            if package := packages.pop(name, None):
                paths |= owned[name]
                wanted += [
                    _normalize(it)
                    for it in package.requires or ()
                    if "extra" not in it.partition(";")[2]
                ]
    return paths


def _top_paths(folder: str, package: importlib.metadata.Distribution) -> set[Path]:
    # `package.files` would look at each file, which takes seconds for a large package.
    lines = (package.read_text("RECORD") or "").splitlines()
    names = {re.split(r"[/,]", line, maxsplit=1)[0] for line in lines} - {"", "..", "__pycache__"}
    return {Path(folder, name) for name in names if Path(folder, name).exists()}


def _normalize(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement, maxsplit=1)[0]).lower()


def is_native(module: str) -> bool:
    """Whether a module that cannot be imported is there as machine code."""
    *package, name = module.split(".")
    files = (file for folder in sys.path for file in Path(folder, *package).glob(f"{name}.*"))
    return any(file.suffix in NATIVE_SUFFIXES for file in files)
