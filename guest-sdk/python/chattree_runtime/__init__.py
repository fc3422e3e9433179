"""Makes ordinary Python work in the sandbox, and connects `app.py` to the host.

`chattree build` imports `exports` with the files at hand, and saves the interpreter's memory. Every
call starts from that, with no files. Plugins use `chattree_sdk`, and nothing from here.
"""

from importlib import import_module

# Each is imported only when those before it are in place. Modules keep their own references to
# `open`; asyncio must find no `ssl` module, and `http.client` must find one.
for _name in ("memory_files", "event_loop", "no_sockets", "recursion"):
    import_module(f"{__name__}.{_name}").install()
