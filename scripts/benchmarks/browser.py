"""Drives headless Chromium through its DevTools protocol, over a pipe."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

FLAGS = (
    "--headless --remote-debugging-pipe --user-data-dir=profile --disable-gpu --no-first-run --window-size=1280,900"
    " --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage"
)


class Browser:
    """A browser with one tab."""

    def __init__(self, folder: Path) -> None:
        as_root = "--no-sandbox" if os.geteuid() == 0 else ""
        # Chromium reads commands from descriptor 3, and writes replies to descriptor 4.
        command = f"exec chromium {FLAGS} {as_root} 3<&0 4>&1 > chromium.log 2>&1"
        self.process = subprocess.Popen(command, shell=True, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", targetId=tab["targetId"], flatten=True)

    def call(self, method: str, **params: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        request = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.process.stdin.fileno(), json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                more = os.read(self.process.stdout.fileno(), 1 << 20)
                assert more, "Chromium has ended"
                self.unread += more
            message, self.unread = self.unread.split(b"\0", 1)
            reply = json.loads(message)
            if "id" in reply:
                return dict(reply.get("result", {}))

    def wait_for(self, expression: str) -> None:
        deadline = time.monotonic() + 60
        while not self.call("Runtime.evaluate", expression=f"Boolean({expression})").get("result", {}).get("value"):
            assert time.monotonic() < deadline, f"never {expression}"
            time.sleep(0.02)

    def close(self) -> None:
        self.process.communicate()
