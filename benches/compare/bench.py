"""The rig, the programs that use it, and the way that they are timed."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from . import inputs

REPOSITORY = Path(__file__).resolve().parents[2]
ADBWIRE = REPOSITORY / "target" / os.environ["ADBWIRE_BENCH_PROFILE"] / "adbwire"
PEERS = REPOSITORY / "target/release"
MOBILE_MCP = REPOSITORY / "target/bench/node_modules/.bin/mcp-server-mobile"
RATES = {"usb2": 40e6, "usb3": 250e6, "wifi": 20e6, "wan": 10e6}
# What the peers ask before they act.
REPLIES = {"pm list features": "feature:android.hardware.touchscreen\n", "dumpsys SurfaceFlinger": "Display 1\n"}

Job = Callable[[], object]


class Bench:
    """One adbd that checks keys, with a stock ADB server connected to it."""

    def __init__(self, folder: Path, link: str) -> None:
        self.link = link
        self.home, self.device = folder / "home", folder / "device"
        self.screens = {"flat": inputs.flat_screen(), "photographic": inputs.photographic_screen()}
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "ADB_MDNS": "0",
            "ADBWIRE_NO_DISCOVERY": "1",
            "MOBILEMCP_DISABLE_TELEMETRY": "1",
            "MOBILEMCP_LEGACY_ROBOT": "1",
        }

    def __enter__(self) -> Self:
        self.home.mkdir()
        (self.device / "device/replies").mkdir(parents=True)
        for words, reply in REPLIES.items():
            (self.device / "device/replies" / words).write_text(reply)
        self.show(self.screens["flat"])
        self.run("adb", "--one-device", "none", "start-server")
        command = [str(REPOSITORY / "tests/rig/adbd-rig"), f"--root={self.device}", "--port=7000"]
        if self.link != "none":
            command += [f"--link={self.link}", "--auth=key", f"--trust={self.home}/.android/adbkey.pub"]
        self.rig = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.rig.stdout
        self.serial = self.rig.stdout.readline().split()[0]
        self.environment["ANDROID_SERIAL"] = self.serial
        self.adb("connect", self.serial)
        self.adb("wait-for-device")
        return self

    def __exit__(self, *_: object) -> None:
        self.adb("kill-server")
        self.rig.terminate()
        self.rig.wait()

    def run(self, *command: str | Path) -> bytes:
        ran = subprocess.run(
            command, env=self.environment, cwd=self.home, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        assert ran.returncode == 0, f"{command}: {ran.stderr!r}"
        return ran.stdout

    def adb(self, *arguments: str | Path) -> bytes:
        return self.run("adb", *arguments)

    def adbwire(self, *arguments: str | Path) -> bytes:
        return self.run(ADBWIRE, *arguments)

    def show(self, png: bytes, delay_ms: int = 0) -> None:
        (self.device / "device/screen.png").write_bytes(png)
        (self.device / "device/screencap-delay-ms").write_text(str(delay_ms))

    def row(
        self,
        measure: str,
        ours: str,
        peer: str = "",
        ratio: str = "",
        target: str = "",
        met: bool = True,
        on: str = "usb2",
    ) -> None:
        """A target is for one link, `on`."""
        verdict = f"{target}{'' if met else ', missed'}" if on == self.link else ""
        print(f"| {measure} | {ours} | {peer} | {ratio} | {verdict} |", flush=True)

    def versus(
        self, measure: str, ours: float, peer: str, theirs: float, target: float | None = None, on: str = "usb2"
    ) -> None:
        """A row of two times."""
        ratio, goal = theirs / ours, f"{target:g}x" if target else ""
        times = f"{figure(ours)} ms", f"{figure(theirs)} ms, {peer}"
        self.row(measure, *times, f"{ratio:.1f}x", goal, ratio >= (target or 0), on)


def race(runs: int, *jobs: Job, before: Job = lambda: None) -> list[float]:
    """Each job's median in milliseconds. They take turns, so that drift hits all alike; the first round is not counted."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(runs + 1):
        for job, its_times in zip(jobs, times, strict=True):
            before()
            # No job pays for what the one before it left the device doing, such as starting a spare shell.
            time.sleep(0.01)
            began = time.perf_counter()
            job()
            its_times.append((time.perf_counter() - began) * 1e3)
    return [statistics.median(its_times[1:]) for its_times in times]


def evict(program: Path) -> None:
    """A program that was just written is cached in large pages, which would all count as its memory."""
    with program.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def megabytes(pid: int, field: str) -> float:
    """VmRSS is a process's memory in use now, and VmHWM its peak."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"
