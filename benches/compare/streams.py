"""Live frames and the live log."""

import fcntl
import os
import resource
import statistics
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from . import inputs
from .agent import PHONE_CAPTURE_MS
from .bench import ADBWIRE, Bench, figure, megabytes, race

FRAMES = ["frames", "--out", "frames", "--max-size", "1280", "--all"]


@contextmanager
def running(bench: Bench, *arguments: str) -> Iterator[tuple[int, IO[bytes]]]:
    """A command's process id and output."""
    command = [str(ADBWIRE), *arguments]
    with subprocess.Popen(command, env=bench.environment, cwd=bench.home, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield process.pid, process.stdout
        finally:
            process.terminate()


def take_frames(bench: Bench, paths: IO[bytes], count: int) -> None:
    for _ in range(count):
        (bench.home / paths.readline().decode().strip()).unlink()


def frames(bench: Bench) -> None:
    for name, delay in [*((name, 0) for name in bench.screens), ("flat", PHONE_CAPTURE_MS)]:
        bench.show(bench.screens[name], delay)
        theirs = 1e3 / race(7, lambda: bench.adb("exec-out", "screencap", "-p"))[0]
        with running(bench, *FRAMES) as (_, paths):
            take_frames(bench, paths, 10)
            began, count = time.perf_counter(), 0
            while time.perf_counter() < began + 4:
                take_frames(bench, paths, 1)
                count += 1
            ours = count / (time.perf_counter() - began)
        label = f"Frames a second, {name}" + (f", with a phone's {delay} ms capture" if delay else "")
        target = 45 if (name, delay) == ("flat", 0) else 0
        bench.row(
            label,
            figure(ours),
            f"{figure(theirs)}, an adb loop",
            f"{ours / theirs:.1f}x",
            str(target or ""),
            ours >= target,
        )
    bench.show(bench.screens["flat"])


def frame_memory(bench: Bench) -> None:
    """Takes about four minutes."""
    with running(bench, *FRAMES) as (pid, paths):
        take_frames(bench, paths, 1000)
        early = megabytes(pid, "VmHWM")
        take_frames(bench, paths, 9000)
        late = megabytes(pid, "VmHWM")
        # Once the pipe is full, nothing consumes frames.
        fcntl.fcntl(paths, fcntl.F_SETPIPE_SZ, 4096)
        time.sleep(20)
        stalled = megabytes(pid, "VmHWM")
    label = "Peak memory after 1,000 frames, after 10,000, and with the consumer stalled"
    bench.row(label, f"{early:.0f}, {late:.0f}, {stalled:.0f} MB", target="flat", met=stalled < early * 1.25)


def record(priority: int, tag: bytes, message: bytes) -> bytes:
    """As `logcat -B` writes it."""
    payload = b"%c%s\0%s\0" % (priority, tag, message)
    return struct.pack("<2H6I", len(payload), 28, 1234, 1250, *divmod(time.time_ns(), 10**9), 0, 10_123) + payload


def log_records(count: int) -> list[bytes]:
    lines = [line.split(maxsplit=6) for line in inputs.log_text(count * 100).splitlines()[:count]]
    return [record(b"VDIWE".index(level) + 2, tag[:-1], message) for *_, level, tag, message in lines]


def stand_in(bench: Bench, words: str, script: str) -> None:
    reply = bench.device / "device/replies" / words
    reply.write_text(f"#!/system/bin/sh\n{script}\n")
    reply.chmod(0o755)


def logs(bench: Bench) -> None:
    records = log_records(100_000)
    (bench.device / "device/records").write_bytes(b"".join(records))
    copies = 10
    stand_in(bench, "logcat", "exec cat" + " /device/records" * copies)
    for label, options in [("parsed and filtered", ["NetworkBattery:W", "*:E"]), ("parsed and printed", [])]:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        assert bench.adbwire("logcat", "-d", *options).count(b"\n") > copies
        rate = len(records) * copies / (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / 1e6
        target = "2 million" if options else ""
        bench.row(
            f"Log lines {label} in a second of CPU, the link's included",
            f"{rate:.1f} million",
            target=target,
            met=rate >= 2 or not target,
        )

    os.mkfifo(bench.device / "device/live")
    stand_in(bench, "logcat", "exec cat /device/live")
    with running(bench, "logcat", "-b", "main") as (_, printed), (bench.device / "device/live").open("wb", 0) as log:
        delays = []
        for _ in range(301):
            time.sleep(0.005)
            began = time.perf_counter()
            log.write(record(4, b"Probe", b"now"))
            assert printed.readline().endswith(b"now\n")
            delays.append((time.perf_counter() - began) * 1e3)
    median, worst = statistics.median(delays[1:]), statistics.quantiles(delays[1:], n=100)[-1]
    label = "A log line from the device to stdout, median and 99th percentile"
    bench.row(label, f"{median:.1f}, {worst:.1f} ms", target="5 ms", met=worst <= 5)
