"""Runs one client beside the scripted model. It is started inside new network and mount namespaces.

Standard input has the command, its whole environment and the scripts, where `MODEL_URL` stands for the
model's address. Standard output gets what the client printed, and what the model heard.
"""

import json
import os
import socket
import subprocess
import sys
from threading import Thread

from model import Model

_MACHINE_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/tmp/codex-daemon-0")


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this is not a network namespace with only loopback, so no client is started")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for folder in filter(os.path.isdir, _MACHINE_SETTINGS):  # hidden in this namespace alone
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=0700", "none", folder], check=True)
    job = json.load(sys.stdin)
    model = Model(job["scripts"])
    Thread(target=model.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{model.server_port}"
    done = subprocess.run(
        [word.replace("MODEL_URL", url) for word in job["command"]],
        env={name: value.replace("MODEL_URL", url) for name, value in job["env"].items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    json.dump(
        {"code": done.returncode, "out": done.stdout, "err": done.stderr, "heard": model.heard}, sys.stdout
    )


if __name__ == "__main__":
    main()
