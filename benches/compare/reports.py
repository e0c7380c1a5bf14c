"""Reports that are made of many queries, against the same commands one by one."""

from functools import partial

from .bench import REPOSITORY, Bench, race
from .mcp import Server

# A process that runs in the rig, whose name will do for a package's.
APP = "sh"
MEMORY, FRAMES = (REPOSITORY / f"fixtures/dumpsys-{name}/android-14.txt" for name in ("meminfo", "gfxinfo"))
WINDOW = '<?xml version="1.0"?><hierarchy rotation="0"><node text="Hi" package="a.b" bounds="[0,0][9,9]"/></hierarchy>'
REPLIES = {
    "dumpsys meminfo": MEMORY.read_text(),
    "dumpsys gfxinfo": FRAMES.read_text(),
    "dumpsys cpuinfo": f"  4% 1/{APP}: 3% user\n",
    "dumpsys battery": "  present: true\n  level: 80\n  scale: 100\n",
    "dumpsys package": "",
    "logcat": "",
    "pm": "package:android\n",
    "getenforce": "Enforcing\n",
    "ip": "default via 192.168.1.1 dev wlan0\n",
}
COMMANDS = {
    "adb_device_report": ["getprop", "ps -A", "logcat -d -b crash", "logcat -d -b main -b system", "df -k"],
    "adb_runtime_audit": [
        "getprop sys.boot_completed",
        "id",
        "command -v su",
        "getenforce",
        "df -k /data",
        "dumpsys battery",
        "uiautomator dump /dev/tty",
        "ip route show table all",
        "ls -ld /dev/smd11",
        "dumpsys package com.google.android.gms",
        "getprop ro.build.characteristics",
        "for c in am cmd dumpsys getenforce ip logcat pm settings sqlite3 uiautomator; do command -v $c; done",
    ],
    "adb_perf_snapshot": [
        "ps -A",
        f"dumpsys meminfo {APP}",
        f"dumpsys gfxinfo {APP}",
        "dumpsys cpuinfo",
        "dumpsys battery",
    ],
}


def one_by_one(bench: Bench, commands: list[str]) -> None:
    for command in commands:
        bench.adb("shell", f"{command}; true")


def reports(bench: Bench) -> None:
    for words, reply in REPLIES.items():
        (bench.device / "device/replies" / words).write_text(reply)
    (bench.device / "device/window.xml").write_text(WINDOW)
    with Server.adbwire(bench) as server:
        for tool, commands in COMMANDS.items():
            arguments = {"packageName": APP} if tool == "adb_perf_snapshot" else {}
            ours, theirs = race(11, partial(server.call, tool, **arguments), partial(one_by_one, bench, commands))
            bench.versus(f"`{tool}`", ours, f"{len(commands)} `adb shell` calls", theirs, 3, on="wifi")
