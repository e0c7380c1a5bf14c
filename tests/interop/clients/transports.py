"""The official Python client over each transport that it has: transports.py ADDRESS TOKEN"""

import asyncio
import sys

import httpx2
from mcp import Client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

ADDRESS, TOKEN = sys.argv[1:]
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


async def use(name, transport, mode):
    answers = ["once", "no"]

    async def approve(context, params):
        return types.ElicitResult(action="accept", content={"allow": answers.pop(0)})

    async with Client(transport, mode=mode, elicitation_callback=approve) as client:
        assert len((await client.list_tools()).tools) == 20
        assert "uid=2000" in (await client.call_tool("adb_shell", {"command": "id"})).content[0].text
        assert "APPROVAL_DENIED" in (await client.call_tool("adb_shell", {"command": "id"})).content[0].text
        assert (await client.call_tool("adb_screencap", {})).content[1].type == "image"
        print(name, client.protocol_version)


async def main():
    for mode in ("auto", "legacy"):
        async with httpx2.AsyncClient(headers=HEADERS, timeout=60) as http:
            await use("http", streamable_http_client(f"http://{ADDRESS}/mcp", http_client=http), mode)
    await use("sse", sse_client(f"http://{ADDRESS}/sse", headers=HEADERS), "legacy")


asyncio.run(main())
