"""Inputs of ten times the usual size and more, through MCP, with the server's peak memory."""

import time
from typing import Any

from . import inputs
from .bench import Bench, figure, megabytes, row
from .mcp import Server
from .streams import log_records, stand_in

GIGABYTES = 5


def measure(bench: Bench, label: str, tool: str, **arguments: Any) -> None:
    with Server.adbwire(bench, "--project-root=project") as server:
        server.call("adb_shell", command="true")
        began = time.perf_counter()
        text = server.call(tool, **arguments)[0]["text"]
        while text.startswith(("Running as", "job_1 running")):
            text = server.call("adb_job_output", jobId="job_1", waitMs=40_000)[0]["text"]
        ms, peak = (time.perf_counter() - began) * 1e3, megabytes(server.process.pid, "VmHWM")
    row(f"{label} (`{tool}`)", f"{figure(ms)} ms, {peak:.0f} MB")


def large_inputs(bench: Bench) -> None:
    """Best with `--link none`. It needs 10 GB of disk."""
    device, sdcard = bench.device / "device", bench.device / "sdcard"
    (bench.home / "project").mkdir(exist_ok=True)
    bench.show(inputs.flat_screen((3840, 2160)))
    bench.adb("shell", "screencap >/dev/null")
    measure(bench, "A 4K screen", "adb_screencap")
    measure(bench, "A 4K screen, saved", "adb_screencap", inline=False)
    bench.show(bench.screens["flat"])

    for nodes in (1000, 10_000):
        (device / "window.xml").write_text(inputs.ui_tree(nodes))
        measure(bench, f"A tree of {nodes:,} nodes", "adb_ui_dump")
        measure(bench, f"A tree of {nodes:,} nodes", "adb_tap_element", text="Row 3", exact=True)
        measure(bench, f"A tree of {nodes:,} nodes", "adb_a11y_audit")

    (device / "dump").write_bytes(inputs.log_text(50_000_000))
    stand_in(bench, "dumpsys large", "exec cat /device/dump")
    measure(bench, "A dump of 50 MB", "adb_dumpsys", service="large")
    measure(bench, "A file of 50 MB", "adb_grep", path="/device/dump", pattern="no such text")

    (device / "records").write_bytes(b"".join(log_records(100_000)))
    stand_in(bench, "logcat", "exec cat" + " /device/records" * 10)
    measure(bench, "A million log lines", "adb_logcat")
    measure(bench, "A million log lines, searched", "adb_logcat", grep="battery storage id=7")

    for number in range(20_000):
        folder = sdcard / f"many/{number // 200}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / str(number)).write_text(f"file {number}\n" * 50)
    measure(bench, "20,000 files", "adb_ls", path="/sdcard/many", recursive=True, details=True)
    measure(bench, "20,000 files", "adb_grep", path="/sdcard/many", pattern="file 19999", recursive=True)
    for label, replacing in (("20,000 files", {}), ("20,000 files, replacing", {"overwrite": True})):
        measure(bench, label, "adb_pull", remotePath="/sdcard/many", localPath=".", **replacing)
        measure(bench, label, "adb_push", localPath="many", remotePath="/sdcard/Download")
    measure(bench, "20,000 files", "adb_rm", path="/sdcard/many", recursive=True)

    block = inputs.noise(10_000_000)
    with (sdcard / "huge").open("wb") as file:
        file.writelines(block for _ in range(GIGABYTES * 100))
    measure(bench, f"A file of {GIGABYTES} GB", "adb_pull", remotePath="/sdcard/huge", localPath="huge")
    (sdcard / "huge").unlink()
    measure(bench, f"A file of {GIGABYTES} GB", "adb_push", localPath="huge", remotePath="/sdcard/huge")
    with (sdcard / "huge").open("rb") as file:
        assert [chunk == block for chunk in iter(lambda: file.read(len(block)), b"")] == [True] * GIGABYTES * 100
