"""Checks an installed wheel on any system. Run it at the repository's root."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path

from chattree import Host

with tempfile.TemporaryDirectory() as home:
    with Host(home) as host:
        host.install("examples/hello")
        assert host.invoke("/hello World").text == "Hello, World"
    command = Path(sysconfig.get_path("scripts"), "chattree")
    printed = subprocess.check_output([command, "--home", home, "run", "/hello", "World"])
    assert printed.strip() == b"Hello, World"
