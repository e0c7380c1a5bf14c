"""Plays modems on pseudo-terminals, inside the rig. Every command that one hears goes to /data/heard."""

import os
import select
import termios
import time
import tty

# Each reply is the pieces in which it arrives. An empty piece is only a pause.
REPLIES = {
    "AT": ["\r\nOK\r\n"],
    "ATI": ["ATI\r\r\nSam", "sung Shannon\r\nIMEI: 490154203237518\r", "\n\r\nO", "K\r\n"],
    "AT+CGMM": ["\r\nExynos 5123\r\nOK\r\n"],
    "AT+CGMR": ["", "", "\r\ng5123b-1-240101-B-7\r\nOK\r\n"],
    "AT+CGSN": ["\r\n490154203237518\r\nOK\r\n"],
    "AT+CSQ": ["\r\n+CSQ: 20,99\r\nOK\r\n"],
    "AT+CPIN?": ["\r\n+CME ERROR: 1", "0\r\n"],
    "AT+CSCA?": ["\r\n+CMS ERROR: 310\r\n"],
    "AT+DEVCONINFO": ["\r\n+DEVCONINFO: MN(X);VER(g5123b-1-240101-B-7);SN(R5SECRET);\r\nOK\r\n"],
    "AT+MUTE?": [],
    'AT+SET="it\'s $HOME\\n"': ["\r\nOK\r\n"],
}
SILENT = "/dev/umts_router"
TERSE = "/dev/smd7"


def open_port(path: str) -> int:
    modem, port = os.openpty()
    tty.setraw(port)
    # As on a Shannon port, a read with nothing to give comes back empty at once.
    if path == "/dev/umts_router1":
        settings = termios.tcgetattr(port)
        settings[6][termios.VMIN] = 0
        termios.tcsetattr(port, termios.TCSANOW, settings)
    os.symlink(os.ttyname(port), path)
    os.write(modem, b"\r\nstale\r\nERROR\r\n")
    return modem


def main() -> None:
    paths = [SILENT, "/dev/umts_router0", "/dev/umts_router1", TERSE, "/dev/own"]
    ports = {open_port(path): path for path in paths}
    print("ready", flush=True)
    while True:
        for modem in select.select(list(ports), [], [])[0]:
            line = b""
            while not line.endswith(b"\r"):
                line += os.read(modem, 1)
            command = line[:-1].decode()
            with open("/data/heard", "a") as heard:
                print(ports[modem], command, file=heard)
            reply = REPLIES.get("AT" if ports[modem] == TERSE else command, ["\r\nERROR\r\n"])
            for piece in [] if ports[modem] == SILENT else reply:
                os.write(modem, piece.encode())
                time.sleep(0.06)


main()
