"""Drives one device with the adbutils package. Arguments: the server's port and the device's serial."""

import os
import socket
import sys

import adbutils

client = adbutils.AdbClient(port=int(sys.argv[1]))
serial = sys.argv[2]
assert client.server_version() == 41
client.wait_for(serial)
assert [device.serial for device in client.device_list()] == [serial]
event = next(client.track_devices())
assert (event.serial, event.status) == (serial, "device"), event

device = client.device(serial)
assert device.shell("echo hi") == "hi"
assert device.shell2("(exit 3)").returncode == 3
content = os.urandom(300_000)
device.sync.push(content, "/sdcard/adbutils")
assert device.sync.read_bytes("/sdcard/adbutils") == content

with socket.create_server(("127.0.0.1", 0)) as far_end:
    device.reverse("tcp:7001", f"tcp:{far_end.getsockname()[1]}")
    assert [item.remote for item in device.reverse_list()] == ["tcp:7001"]
    with socket.create_connection(("127.0.0.1", device.forward_port(7001))) as near:
        near.sendall(b"!")
        assert far_end.accept()[0].recv(1) == b"!"
assert [item.remote for item in device.forward_list()] == ["tcp:7001"]
