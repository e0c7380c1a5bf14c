"""The least that is an MCP client, so that its own time hardly counts."""

import json
import subprocess
from pathlib import Path
from typing import Any, Self

from .bench import ADBWIRE, MOBILE_MCP, Bench, megabytes


class Server:
    def __init__(self, bench: Bench, *command: str | Path) -> None:
        self.process = subprocess.Popen(
            command,
            env=bench.environment,
            cwd=bench.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.last_id = 0
        client = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})["tools"]

    @classmethod
    def adbwire(cls, bench: Bench, *flags: str) -> Self:
        return cls(bench, ADBWIRE, "mcp", "--allow=all", *flags)

    @classmethod
    def mobile_mcp(cls, bench: Bench) -> Self:
        return cls(bench, MOBILE_MCP)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def begin(self, method: str, params: dict[str, Any]) -> int:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return self.last_id

    def receive(self, is_error: bool = False) -> Any:
        assert self.process.stdout
        message = json.loads(self.process.stdout.readline())
        assert message["result"].get("isError", False) == is_error, message
        return message

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self.begin(method, params)
        return self.receive()["result"]

    def call(self, tool: str, **arguments: object) -> Any:
        return self.request("tools/call", {"name": tool, "arguments": arguments})["content"]

    def megabytes(self, field: str) -> float:
        return megabytes(self.process.pid, field)
