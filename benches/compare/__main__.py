"""Prints a table of measures for each link."""

import argparse
import tempfile
from pathlib import Path

from . import agent, library, reports, soak, streams, transfers
from .bench import ADBWIRE, Bench, evict

GROUPS = [agent.start_up, agent.calls, agent.screenshots, library.library, transfers.small_files, transfers.large_files]
GROUPS += [streams.frames, streams.logs, reports.reports]
# These take minutes each, and run only when named.
LONG = [streams.frame_memory, soak.soak]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run")
    parser.add_argument("--link", action="append", help="usb2 (the default), usb3, wifi, wan or none; repeatable")
    parser.add_argument(
        "--only", action="append", choices=[group.__name__ for group in GROUPS + LONG], help="repeatable"
    )
    parser.add_argument(
        "--screen", action="append", type=Path, default=[], help="a PNG of your own to show; repeatable"
    )
    options = parser.parse_args()
    evict(ADBWIRE)
    for link in options.link or ["usb2"]:
        print(f"\nLink: {link}\n\n| Measure | adbwire | Peer | Ratio | Target |\n|---|---|---|---|---|", flush=True)
        with tempfile.TemporaryDirectory(prefix="adbwire-bench-") as folder, Bench(Path(folder), link) as bench:
            bench.screens |= {path.stem: path.read_bytes() for path in options.screen}
            for group in [it for it in GROUPS + LONG if it.__name__ in options.only] if options.only else GROUPS:
                group(bench)


main()
