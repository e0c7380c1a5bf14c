"""A long run of mixed calls, to show that nothing accumulates."""

import itertools
import os
from typing import Any

from . import inputs
from .bench import Bench, megabytes
from .mcp import Server
from .streams import stand_in

CALLS = 100_000
FILE = "/sdcard/Download/soak"
OFTEN: list[tuple[str, dict[str, Any]]] = [
    ("adb_shell", {"command": "echo hi"}),
    ("adb_ls", {}),
    ("adb_cat", {"path": "/sdcard/missing"}),
    ("adb_devices", {}),
    ("adb_shell", {"command": "seq 9000"}),
    ("adb_input", {"type": "tap", "args": "1 1", "observe": False}),
    ("adb_call", {"tool": "adb_nothing"}),
    ("adb_getprop", {"key": "ro.product.model"}),
]
SELDOM: list[tuple[str, dict[str, Any]]] = [
    ("adb_screencap", {}),
    ("adb_file_write", {"path": FILE, "content": "text"}),
    ("adb_pull", {"remotePath": FILE, "localPath": "soak", "overwrite": True}),
    ("adb_push", {"localPath": "soak", "remotePath": FILE}),
    ("adb_ui_dump", {"fresh": True}),
    ("adb_logcat_start", {}),
    ("adb_logcat_stop", {"session": "all"}),
    ("adb_forward", {"local": "tcp:0", "remote": "tcp:1"}),
    ("adb_forward_remove", {}),
]


def soak(bench: Bench) -> None:
    """Takes several minutes."""
    (bench.device / "device/window.xml").write_text(inputs.ui_tree(100))
    stand_in(bench, "logcat", 'case " $* " in *" -d "*) ;; *) exec sleep 1000 ;; esac')
    (bench.home / "project").mkdir(exist_ok=True)
    calls = itertools.cycle(OFTEN * 25 + SELDOM)
    readings = []
    with Server.adbwire(bench, "--project-root=project") as server:
        for count in (CALLS // 10, CALLS - CALLS // 10):
            for tool, arguments in itertools.islice(calls, count):
                is_meant_to_fail = tool in ("adb_cat", "adb_call")
                server.begin("tools/call", {"name": tool, "arguments": arguments})
                server.receive(is_error=is_meant_to_fail)
            pid = server.process.pid
            files = sum(
                1 for folder in ("data/local/tmp", "sdcard/Download") for _ in (bench.device / folder).rglob("*")
            )
            readings.append((megabytes(pid, "VmRSS"), len(os.listdir(f"/proc/{pid}/fd")), files))
    early, late = readings
    text = "; ".join(f"{memory:.0f} MB, {descriptors}, {files}" for memory, descriptors, files in readings)
    is_flat = late[0] < early[0] * 1.25 and late[1:] <= early[1:]
    bench.row(
        "Memory, descriptors and device files after 10,000 mixed calls, and after 100,000",
        text,
        target="flat",
        met=is_flat,
        on=bench.link,
    )
