"""Pushing and pulling on the command line. adbwire connects anew each time; stock adb has its server up."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import inputs
from .bench import RATES, Bench, race
from .mcp import Server

LARGE = 128 << 20


def make_small_files(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    text = inputs.log_text(300 * 2048)
    for number in range(300):
        (folder / f"{number}.txt").write_bytes(text[number * 2048 :][:2048])


def content(path: Path) -> bytes:
    return b"".join(map(content, sorted(path.iterdir()))) if path.is_dir() else path.read_bytes()


def race_copies(bench: Bench, runs: int, verb: str, name: str, *also: list[str]) -> list[float]:
    """Times adbwire, stock adb, and stock adb with each of `also`, and checks every copy."""
    sdcard = bench.device / "sdcard"
    source, copy = (sdcard / name, bench.home / "copy") if verb == "pull" else (bench.home / name, sdcard / "copy")
    paths = [f"/sdcard/{name}", "copy"] if verb == "pull" else [name, "/sdcard/copy"]
    expected = content(source)

    def check_and_remove() -> None:
        if copy.exists():
            assert content(copy) == expected
            shutil.rmtree(copy) if copy.is_dir() else copy.unlink()

    stock = [partial(bench.adb, verb, *flags, *paths) for flags in ([], *also)]
    times = race(runs, partial(bench.adbwire, verb, *paths), *stock, before=check_and_remove)
    check_and_remove()
    return times


def small_files(bench: Bench) -> None:
    make_small_files(bench.device / "sdcard/small")
    make_small_files(bench.home / "small")
    for verb, runs, target in (("pull", 5, 20), ("push", 11, 1.5)):
        ours, theirs = race_copies(bench, runs, verb, "small")
        bench.versus(f"{verb.title()} of 300 small files", ours, f"`adb {verb}`", theirs, target)


def large_files(bench: Bench) -> None:
    (bench.device / "sdcard/log.txt").write_bytes(inputs.log_text(32_000_000))
    ours, theirs, compressed = race_copies(bench, 5, "pull", "log.txt", ["-z", "zstd"])
    bench.versus("Pull of 32 MB of log text", ours, "`adb pull`", theirs, 6)
    bench.versus("Pull of 32 MB of log text", ours, "`adb pull -z zstd`", compressed)

    for folder in (bench.device / "sdcard", bench.home):
        (folder / "noise").write_bytes(inputs.noise(LARGE))
    for verb in ("pull", "push"):
        ours, theirs = race_copies(bench, 1, verb, "noise")
        measure = f"{verb.title()} of 128 MiB of noise"
        if rate := RATES.get(bench.link):
            our_share, their_share = (LARGE / rate * 1e3 / ms for ms in (ours, theirs))
            peer = f"{their_share:.1%}, `adb {verb}`"
            bench.row(measure, f"{our_share:.1%} of the link", peer, f"{theirs / ours:.2f}x", "97%", our_share >= 0.97)
        else:
            bench.versus(measure, ours, f"`adb {verb}`", theirs)
    if bench.link in RATES:
        bench.versus(
            "`echo hi` during a large pull",
            our_echo_during_pull(bench),
            "`adb shell`",
            stock_echo_during_pull(bench),
            2,
        )


def median_while_pulling(echo: Callable[[], object]) -> float:
    time.sleep(0.5)
    return statistics.median(race(21, echo))


def our_echo_during_pull(bench: Bench) -> float:
    with Server.adbwire(bench) as server:
        pull = server.begin("tools/call", {"name": "adb_pull", "arguments": {"remotePath": "/sdcard/noise"}})
        ms = median_while_pulling(lambda: server.call("adb_shell", command="echo hi"))
        assert server.receive()["id"] == pull, "the pull ended too soon"
        return ms


def stock_echo_during_pull(bench: Bench) -> float:
    # Never /dev/null: adb removes its target first, and root is allowed to.
    command = ["adb", "pull", "/sdcard/noise", str(bench.home / "noise")]
    with subprocess.Popen(command, env=bench.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as pull:
        ms = median_while_pulling(lambda: bench.adb("shell", "echo hi"))
        pull.terminate()
        return ms
