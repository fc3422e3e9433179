"""Loads the host as a shared library into a process whose threads are busy with their own SQLite.

Usage: shared_library.py LIBRARY, where LIBRARY is the host's `shared_library` example.
"""

import _ctypes
import ctypes
import json
import shutil
import sqlite3
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RELAY = Path(__file__).parents[2] / "support" / "relay.wat"
MANIFEST = {
    "id": "org.example.relay",
    "version": "1.0.0",
    "name": "Relay",
    "primaryCommand": "relay",
    "capabilities": ["database.sql"],
    "timeoutMs": 60_000,
    "fuelLimit": 10_000_000_000,
    "maxMemoryPages": 1024,
    "maxPayloadSizeBytes": 1 << 20,
}
# More than the 64 MiB that a plugin's database may take.
GREEDY = "SELECT length(max({}))".format(", ".join(["randomblob(4 << 20)"] * 20))
DEEP = "WITH c0(x) AS (SELECT 1){} SELECT x FROM c199".format(
    "".join(f", c{n}(x) AS (SELECT (SELECT x FROM c{n - 1}){'+1' * 900})" for n in range(1, 200))
)


def use_own_sqlite():
    db = sqlite3.connect(":memory:")
    assert db.execute("SELECT length(date('now', 'localtime'))").fetchone() == (10,)
    db.close()


def keep_using_own_sqlite(started, stop):
    use_own_sqlite()
    started.wait()
    while not stop.wait(0.001):
        use_own_sqlite()


def query(library, package, sql):
    request = json.dumps({"api": "database", "operation": "query", "payload": {"sql": sql}})
    output = ctypes.create_string_buffer(4096)
    library.run_plugin(bytes(package), f">{request}".encode(), output, ctypes.c_size_t(4095))
    return output.value.decode()


def check(library, package):
    for sql, expected in [
        ("SELECT 6 * 7 AS answer", '"answer":42'),
        (GREEDY, "bytes of memory"),
        (DEEP, '"success":false'),
    ]:
        reply = query(library, package, sql)
        assert expected in reply, f"{sql[:60]} gave {reply}"


def main(folder):
    package = folder / "relay"
    package.mkdir()
    (package / "plugin.json").write_text(json.dumps(MANIFEST))
    (package / "plugin.wat").write_text(RELAY.read_text().replace("REPLY_BYTES", "4096"))
    first, second = sys.argv[1], shutil.copy(sys.argv[1], folder / "second.so")

    # Python's SQLite becomes the one that a later library's calls reach, unless they are private.
    pythons = ctypes.CDLL(getattr(sys.modules["_sqlite3"], "__file__", None), ctypes.RTLD_GLOBAL)
    pythons.sqlite3_vfs_find.restype = ctypes.c_void_p
    started, stop = threading.Barrier(4, timeout=60), threading.Event()
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(keep_using_own_sqlite, started, stop) for _ in range(3)]
        try:
            started.wait()
            _ctypes.dlclose(ctypes.CDLL(first)._handle)
            libraries = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in (first, second)]
            # On threads that end, because glibc keeps a library whose thread-locals are alive.
            with ThreadPoolExecutor() as callers:
                list(callers.map(lambda library: check(library, package), libraries))
            for library in libraries:
                _ctypes.dlclose(library._handle)
        finally:
            stop.set()
        for worker in workers:
            worker.result()

    use_own_sqlite()
    assert sqlite3.connect(":memory:").execute(GREEDY).fetchone() == (4 << 20,)
    # This walks SQLite's whole list of file systems.
    assert pythons.sqlite3_vfs_find(b"none") is None


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
