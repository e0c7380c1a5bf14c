"""The library beside other crates, timed by benches/peers."""

import statistics
from collections import defaultdict

from .bench import PEERS, Bench
from .transfers import make_small_files


def library(bench: Bench) -> None:
    make_small_files(bench.device / "sdcard/small")
    times = defaultdict(list)
    report = bench.run(PEERS / "peers", bench.serial, bench.home / ".android/adbkey", bench.home / "peers")
    for job, client, ms in map(str.split, report.decode().splitlines()):
        times[job, client].append(float(ms))
    rows: list[tuple[str, str, str, str, float | None]] = [
        ("Library `echo hi`, fresh shell", "echo", "shell", "rsadb", 1),
        ("Library `echo hi`, fresh shell", "echo", "shell", "adb_client", None),
        ("Library `echo hi`, kept shell", "echo", "query", "rsadb", 2),
        ("Library, 64 at once, fresh shells", "echo64", "shell", "rsadb", 1),
        ("Library, 64 at once, kept shells", "echo64", "query", "rsadb", 2),
        ("Library pull of 300 small files", "pull", "adbwire", "rsadb", 10),
        ("Library pull of 300 small files", "pull", "adbwire", "adb_client", None),
    ]
    for measure, job, ours, peer, target in rows:
        bench.versus(measure, statistics.median(times[job, ours]), peer, statistics.median(times[job, peer]), target)
