"""Sends the header of a large packet to the USB rig's adbd through usbfs, and exits without its payload."""

import ctypes
import fcntl
import os
import struct
from pathlib import Path

CLAIM_INTERFACE, BULK, OUT_ENDPOINT = 0x8004550F, 0xC0185502, 0x02

gadget = next(path.parent for path in Path("/sys/bus/usb/devices").glob("*/serial") if path.read_text() == "usbvm\n")
bus, number = (int((gadget / name).read_text()) for name in ("busnum", "devnum"))
node = os.open(f"/dev/bus/usb/{bus:03}/{number:03}", os.O_RDWR)
fcntl.ioctl(node, CLAIM_INTERFACE, struct.pack("I", 0))
command = int.from_bytes(b"WRTE", "little")
header = ctypes.create_string_buffer(struct.pack("<6I", command, 1, 1, 65536, 0, command ^ 0xFFFFFFFF), 24)
fcntl.ioctl(node, BULK, struct.pack("IIIP", OUT_ENDPOINT, 24, 5000, ctypes.addressof(header)))
