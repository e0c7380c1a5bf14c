"""Uses `adbwire shell` on a pseudo-terminal, as a person would. The argument is the program."""

import fcntl
import os
import pty
import select
import struct
import sys
import termios
import time


def start(*words: str) -> tuple[int, int]:
    pid, terminal = pty.fork()
    if pid == 0:
        resize(0, 31, 101)
        os.execv(sys.argv[1], [sys.argv[1], *words])
    return pid, terminal


def resize(terminal: int, rows: int, columns: int) -> None:
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


def expect(terminal: int, text: bytes, keys: bytes = b"") -> None:
    """Types the keys, and again after each quiet moment, until the text shows."""
    seen, deadline = b"", time.monotonic() + 30
    os.write(terminal, keys)
    while text not in seen:
        assert time.monotonic() < deadline, (text, seen)
        if select.select([terminal], [], [], 1)[0]:
            seen += os.read(terminal, 4096)
        else:
            os.write(terminal, keys)


def is_raw(terminal: int) -> bool:
    return not termios.tcgetattr(terminal)[3] & termios.ICANON


def exit_code(pid: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


pid, terminal = start("shell")
expect(terminal, b"$ ")
expect(terminal, b"31 101", b"stty size\r")
assert is_raw(terminal)
resize(terminal, 40, 120)
expect(terminal, b"40 120", b"stty size\r")
expect(terminal, b"42", b"sh -c 'echo $((6*7)); exec sleep 600'\r")
expect(terminal, b"$ ", b"\x03")
os.write(terminal, b"exit 5\r")
assert exit_code(pid) == 5
assert not is_raw(terminal)

pid, terminal = start("shell", "-t", "read a; echo got $a; sleep 600")
expect(terminal, b"got it", b"it\r")
os.write(terminal, b"~.")
assert exit_code(pid) == 0
assert not is_raw(terminal)

with open("large", "wb") as file:
    file.write(os.urandom(20_000_000))
pid, terminal = start("push", "large", "/data/local/tmp")
expect(terminal, b"/20.00 MB")
expect(terminal, b"1 file pushed")
assert exit_code(pid) == 0
