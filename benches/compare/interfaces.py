"""The same jobs through MCP, the command line and the library, at the usual size and at ten times that or more."""

import shutil
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from . import inputs
from .bench import PEERS, Bench, Job, figure
from .mcp import Server
from .streams import log_records, stand_in

BLOCK = 10_000_000


def timed(job: Job) -> str:
    began = time.perf_counter()
    job()
    return f"{figure((time.perf_counter() - began) * 1e3)} ms"


def through_mcp(bench: Bench, tool: str, arguments: dict[str, Any]) -> str:
    def finish() -> None:
        text = server.call(tool, **arguments)[0]["text"]
        while text.startswith(("Running as", "job_1 running")):
            text = server.call("adb_job_output", jobId="job_1", waitMs=40_000)[0]["text"]

    with Server.adbwire(bench, "--project-root=project") as server:
        server.call("adb_shell", command="true")
        return f"{timed(finish)}, {server.megabytes('VmHWM'):.0f} MB"


def measure(
    bench: Bench, label: str, tool: str, job: str, command: str = "", before: Job = lambda: None, **arguments: Any
) -> None:
    """`job` is for benches/peers' `library`. With no `command` of its own, the tool is run by `adbwire tool`."""
    words = command.split() or [
        "tool",
        tool,
        *(f"--{name}={value}".replace("=True", "") for name, value in arguments.items()),
    ]
    ways: list[Callable[[], str]] = [
        partial(through_mcp, bench, tool, arguments),
        partial(timed, partial(bench.adbwire, *words)),
        partial(timed, partial(bench.run, PEERS / "library", *job.split())),
    ]
    cells = []
    for way in ways:
        before()
        cells.append(way())
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def screens(bench: Bench) -> None:
    for width, height in ((1080, 2400), (3840, 2160)):
        bench.show(inputs.flat_screen((width, height)))
        bench.adb("shell", "screencap >/dev/null")
        label = f"A screen of {width}x{height}"
        measure(bench, f"{label}, fitted", "adb_screencap", "jpeg", "screenshot shot.jpg --max-size 1280")
        measure(bench, f"{label}, as a PNG", "adb_screencap", "png", "screenshot shot.png", inline=False)
    bench.show(bench.screens["flat"])
    for nodes in (200, 10_000):
        (bench.device / "device/window.xml").write_text(inputs.ui_tree(nodes))
        measure(bench, f"A tree of {nodes:,} nodes", "adb_ui_dump", "tree")


def texts(bench: Bench) -> None:
    stand_in(bench, "dumpsys large", "exec cat /device/dump")
    for size, label in ((500_000, "500 kB"), (50_000_000, "50 MB")):
        (bench.device / "device/dump").write_bytes(inputs.log_text(size))
        measure(bench, f"A dumpsys of {label}", "adb_dumpsys", "dumpsys large", "shell dumpsys large", service="large")
        measure(
            bench, f"Searching {label}", "adb_grep", "grep /device/dump absent", path="/device/dump", pattern="absent"
        )
    (bench.device / "device/records").write_bytes(b"".join(log_records(20_000)))
    for copies in (1, 50):
        stand_in(bench, "logcat", "exec cat" + " /device/records" * copies)
        measure(bench, f"{copies * 20_000:,} log lines", "adb_logcat", "log", "logcat -d")


def copy_both_ways(bench: Bench, label: str, name: str, also_replacing: bool) -> None:
    """Pulls /sdcard/NAME and pushes it back."""
    local, remote = bench.home / "project" / name, bench.device / "sdcard" / name
    pull, push = f"pull /sdcard/{name} project", f"push project/{name} /sdcard"
    for verb, command, copy, arguments in (
        ("pull", pull, local, {"remotePath": f"/sdcard/{name}", "localPath": ".", "overwrite": True}),
        ("push", push, remote, {"localPath": name, "remotePath": "/sdcard"}),
    ):
        remove = partial(bench.run, "rm", "-rf", copy)
        measure(bench, f"A {verb} of {label}", f"adb_{verb}", command, command, remove, **arguments)
        if also_replacing:
            measure(bench, f"A {verb} that replaces {label}", f"adb_{verb}", command, command, **arguments)


def files(bench: Bench) -> None:
    sdcard = bench.device / "sdcard"
    for count in (200, 20_000):
        for number in range(count):
            folder = sdcard / f"many/{number // 200}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / str(number)).write_text(f"file {number}\n" * 50)
        label = f"{count:,} files"
        measure(bench, f"Listing {label}", "adb_ls", "list /sdcard/many", path="/sdcard/many", recursive=True)
        copy_both_ways(bench, label, "many", also_replacing=True)
        assert sum(path.is_file() for path in (sdcard / "many").rglob("*")) == count
    shutil.rmtree(sdcard / "many")

    block = inputs.noise(BLOCK)
    for blocks, label in ((5, "50 MB"), (500, "5 GB")):
        with (sdcard / "noise").open("wb") as file:
            file.writelines(block for _ in range(blocks))
        copy_both_ways(bench, label, "noise", also_replacing=False)
        with (sdcard / "noise").open("rb") as file:
            assert [chunk == block for chunk in iter(partial(file.read, BLOCK), b"")] == [True] * blocks


def interfaces(bench: Bench) -> None:
    """Best with `--link none`. It needs 10 GB of disk."""
    (bench.home / "project").mkdir(exist_ok=True)
    print("\n| Job | MCP, and its peak memory | Command line | Library |\n|---|---|---|---|")
    for group in (screens, texts, files):
        group(bench)
    print()
