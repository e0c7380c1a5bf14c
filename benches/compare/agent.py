"""What an agent waits for, and pays for, over MCP."""

import contextlib
import json

from .bench import Bench, race
from .mcp import Server

PHONE_CAPTURE_MS = 90


def start_up(bench: Bench) -> None:
    with contextlib.ExitStack() as running:
        servers: list[Server] = []
        ours, theirs = race(
            9,
            lambda: servers.append(running.enter_context(Server.adbwire(bench))),
            lambda: servers.append(running.enter_context(Server.mobile_mcp(bench))),
        )
        bench.versus("MCP start to tool list", ours, "mobile-mcp", theirs, 20)
        ours, theirs = (len(json.dumps(server.tools, separators=(",", ":"))) for server in servers[:2])
        peer = f"{theirs:,} bytes, mobile-mcp"
        bench.row("Default tool list", f"{ours:,} bytes", peer, f"{theirs / ours:.1f}x", "13,000 bytes", ours <= 13_000)
        ours, theirs = (server.megabytes("VmRSS") for server in servers[:2])
        bench.row(
            "Idle memory",
            f"{ours:.0f} MB",
            f"{theirs:.0f} MB, mobile-mcp",
            f"{theirs / ours:.1f}x",
            "15 MB",
            ours <= 15,
        )
        ours, theirs = (server.megabytes("RssAnon") for server in servers[:2])
        peer = f"{theirs:.0f} MB, mobile-mcp"
        bench.row("Idle memory, without the pages of program files", f"{ours:.1f} MB", peer, f"{theirs / ours:.1f}x")


def calls(bench: Bench) -> None:
    with Server.adbwire(bench) as server, Server.mobile_mcp(bench) as peer:
        ours, theirs = race(
            101, lambda: server.call("adb_shell", command="echo hi"), lambda: bench.adb("shell", "echo hi")
        )
        bench.versus("MCP shell call", ours, "`adb shell`", theirs, 3)
        ours, stock, theirs = race(
            21,
            lambda: server.call("adb_input", type="tap", args="10 10", observe=False),
            lambda: bench.adb("shell", "input tap 10 10"),
            lambda: peer.call("mobile_click_on_screen_at_coordinates", device=bench.serial, x=10, y=10),
        )
        bench.versus("MCP tap, not observed", ours, "mobile-mcp", theirs, 3)
        bench.versus("MCP tap, not observed", ours, "`adb shell input`", stock)
    ours, theirs = race(51, lambda: bench.adbwire("shell", "echo hi"), lambda: bench.adb("shell", "echo hi"))
    bench.versus("`adbwire shell`, connecting each time", ours, "`adb shell` with its server up", theirs)


def screenshots(bench: Bench) -> None:
    with Server.adbwire(bench) as server, Server.mobile_mcp(bench) as peer:
        cases = [(name, name, 0) for name in bench.screens]
        cases.append((f"flat, with a phone's {PHONE_CAPTURE_MS} ms capture", "flat", PHONE_CAPTURE_MS))
        for label, name, delay in cases:
            bench.show(bench.screens[name], delay)
            ours, stock, theirs = race(
                11,
                lambda: server.call("adb_screencap")[1]["data"],
                lambda: bench.adb("exec-out", "screencap", "-p"),
                lambda: peer.call("mobile_take_screenshot", device=bench.serial)[-1]["data"],
            )
            target, link = (2, "wifi") if bench.link == "wifi" else (3, "usb2")
            bench.versus(
                f"MCP screenshot, {label}", ours, "`adb exec-out screencap -p`", stock, None if delay else target, link
            )
            bench.versus(f"MCP screenshot, {label}", ours, "mobile-mcp", theirs, None if delay else 4)
        ours, theirs = server.megabytes("VmHWM"), peer.megabytes("VmHWM")
        peak = f"{theirs:.0f} MB, mobile-mcp"
        bench.row("Peak memory after screenshots", f"{ours:.0f} MB", peak, f"{theirs / ours:.1f}x", "40 MB", ours <= 40)
    bench.show(bench.screens["flat"])
