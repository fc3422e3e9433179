"""Times `hello` in a fresh sandbox from Python, through our wheel and through Extism's SDK.

`scripts/bench python` runs this. The contenders take turns, so that they share the machine's moods.
"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable

import chattree
from extism.extism import CompiledPlugin, Plugin

ROUNDS, CALLS = 31, 200
GREETING = "Hello, World"


def microseconds_each(run: Callable[[], None]) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) / CALLS * 1e6


def main(home: str, runner: asyncio.Runner) -> None:
    host = chattree.Host(home)
    host.install("examples/hello")
    async_host = runner.run(chattree.AsyncHost(home).__aenter__())
    # It is compiled once, as ours is. This SDK can set a deadline, but no fuel.
    with open("benches/extism/src/guest.wat", "rb") as guest:
        compiled = CompiledPlugin({"wasm": [{"data": guest.read()}], "timeout_ms": 5000})

    def theirs() -> None:
        for _ in range(CALLS):
            with Plugin(compiled) as plugin:
                assert plugin.call("hello", "World").decode() == GREETING

    def ours() -> None:
        for _ in range(CALLS):
            assert host.invoke("/hello World").text == GREETING

    async def ours_awaited() -> None:
        for _ in range(CALLS):
            assert (await async_host.invoke("/hello World")).text == GREETING

    contenders = {"Extism": theirs, "Host": ours, "AsyncHost": lambda: runner.run(ours_awaited())}
    rounds = [[microseconds_each(run) for run in contenders.values()] for _ in range(ROUNDS)]
    print("| Fresh call from Python | Median | Of Extism's time, by round |\n|---|---|---|")
    for at, name in enumerate(contenders):
        ratios = [times[at] / times[0] for times in rounds]
        median = statistics.median(times[at] for times in rounds)
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {name} | {median:.0f} µs | {spread} |")
    host.close()
    runner.run(async_host.close())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as loop_runner:
        main(folder, loop_runner)
