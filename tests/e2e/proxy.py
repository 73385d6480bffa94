"""nginx with deploy/nginx.conf, in front of two replicas."""

import socket
import subprocess

from harness import ROOT, free_port, tool, wait_for


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_proxy(case, replicas):
    """Returns its address. It stops with the test."""
    port = free_port()
    addresses = [f"127.0.0.1:{port}", *(replica.address for replica in replicas)]
    example = (ROOT / "deploy/nginx.conf").read_text()
    for number, address in enumerate(addresses):
        example = example.replace(f"127.0.0.1:5005{number}", address)
    paths = "".join(
        f"{kind}_temp_path {case.folder};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    case.write(
        "nginx.conf",
        "user root root; daemon off; master_process off; pid pid; events {}"
        f"http {{ access_log off; {paths} {example} }}",
    )
    command = [tool("nginx"), "-p", case.folder, "-c", "nginx.conf", "-e", "nginx.log"]
    case.addCleanup(case.enterContext(subprocess.Popen(command)).kill)
    wait_for(lambda: is_listening(port))
    return addresses[0]
