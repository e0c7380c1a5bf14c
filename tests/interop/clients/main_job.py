"""The official Python client looks, taps, types, installs and reads logs: main_job.py PROGRAM ADDRESS"""

import asyncio
import base64
import io
import os
import re
import shutil
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types
from PIL import Image

PROGRAM, ADDRESS = sys.argv[1:]
NOTES = "com.example.notes"
asked = []


async def approve(context, params):
    asked.append(params.message)
    return types.ElicitResult(action="accept", content={"allow": "once"})


async def main():
    assert shutil.which("adb", path=os.environ["PATH"]) is None
    server = StdioServerParameters(command=PROGRAM, args=["mcp", "--allow", "adb_install"], env=dict(os.environ))
    async with Client(server, elicitation_callback=approve) as client:

        async def call(tool, /, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.content

        async def text(tool, /, **arguments):
            return (await call(tool, **arguments))[0].text

        assert "adb_ui_dump" in [tool.name for tool in (await client.list_tools()).tools]
        assert ADDRESS in await text("adb_connect", host=ADDRESS)
        assert "Rig" in await text("adb_devices")
        assert "uid=2000" in await text("adb_shell", command="id")
        assert len(asked) == 1 and ADDRESS in asked[0]

        assert "org.sample.fresh" in await text("adb_install", apkPath="app.apk")
        assert NOTES in await text("adb_start_app", packageName=NOTES)
        picture = (await call("adb_screencap"))[1]
        assert Image.open(io.BytesIO(base64.b64decode(picture.data))).size == (576, 1280)
        field = re.search(r"(e\d+)[^\n]*username", await text("adb_ui_dump"), re.IGNORECASE)[1]
        await call("adb_tap_element", ref=field)
        assert "verified" in (await text("adb_input_text", text="a$b #c 'd'")).lower()
        await call("adb_input", type="keyevent", args="BACK")
        assert "a line to find" in await text("adb_logcat", grep="to find")
        await call("adb_force_stop", packageName=NOTES)

        assert "remotePath" in await text("adb_tools", query="copy a file to the device")
        await call("adb_call", tool="adb_push", arguments={"localPath": "app.apk", "remotePath": "/sdcard/copy"})
        await call("adb_pull", remotePath="/sdcard/copy", localPath="back.apk")
        assert Path("back.apk").read_bytes() == Path("app.apk").read_bytes()


asyncio.run(main())
