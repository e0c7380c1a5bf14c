"""Advertises one port on loopback with the zeroconf package, until stdin closes. Arguments: name, type and port."""

import sys

from zeroconf import ServiceInfo, Zeroconf

name, kind, port = sys.argv[1], f"{sys.argv[2]}.local.", int(sys.argv[3])
with Zeroconf(interfaces=["127.0.0.1"]) as responder:
    service = ServiceInfo(kind, f"{name}.{kind}", port, parsed_addresses=["127.0.0.1"], server=f"phone{port}.local.")
    responder.register_service(service, cooperating_responders=True)
    print("ready", flush=True)
    sys.stdin.read()
