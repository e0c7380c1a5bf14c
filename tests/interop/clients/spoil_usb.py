"""Leaves the USB rig's device in a bad state, through usbfs.

`half-packet` sends the header of a large packet without its payload. `halt in` and `halt out` halt an endpoint.
"""

import ctypes
import fcntl
import os
import struct
import sys
from pathlib import Path

CLAIM_INTERFACE, CONTROL, BULK = 0x8004550F, 0xC0185500, 0xC0185502
ENDPOINTS = {"out": 0x02, "in": 0x81}

gadget = next(path.parent for path in Path("/sys/bus/usb/devices").glob("*/serial") if path.read_text() == "usbvm\n")
bus, number = (int((gadget / name).read_text()) for name in ("busnum", "devnum"))
node = os.open(f"/dev/bus/usb/{bus:03}/{number:03}", os.O_RDWR)
fcntl.ioctl(node, CLAIM_INTERFACE, struct.pack("I", 0))
if sys.argv[1] == "half-packet":
    command = int.from_bytes(b"WRTE", "little")
    header = ctypes.create_string_buffer(struct.pack("<6I", command, 1, 1, 65536, 0, command ^ 0xFFFFFFFF), 24)
    fcntl.ioctl(node, BULK, struct.pack("IIIP", ENDPOINTS["out"], 24, 5000, ctypes.addressof(header)))
else:
    endpoint, status = ENDPOINTS[sys.argv[2]], ctypes.create_string_buffer(2)
    # SET_FEATURE(ENDPOINT_HALT), and GET_STATUS to see that it holds.
    fcntl.ioctl(node, CONTROL, struct.pack("BBHHHIP", 0x02, 3, 0, endpoint, 0, 5000, 0))
    fcntl.ioctl(
        node, CONTROL, bytearray(struct.pack("BBHHHIP", 0x82, 0, 0, endpoint, 2, 5000, ctypes.addressof(status)))
    )
    assert status.raw == b"\1\0", status.raw
