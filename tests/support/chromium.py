# SPDX-License-Identifier: GPL-2.0
"""Drives a page in headless Chromium with real mouse and key events, over the DevTools pipe."""

import base64
import fcntl
import json
import os
import pathlib
import subprocess
import tempfile

# Resolves once the page has dealt with a change of its fragment, and has been painted.
SETTLED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Page:
    def __init__(self, path, width=1200, height=900):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.number = 0
        self.session = None
        self.pending = b""
        self.errors = []
        self.requests = []
        self.url = pathlib.Path(path).resolve().as_uri()
        self._start()
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)[
            "sessionId"
        ]
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def _start(self):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()

        def pipes_place():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands, answers)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        self.process = subprocess.Popen(
            [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--remote-debugging-pipe",
                f"--user-data-dir={self.home.name}",
            ],
            env={**os.environ, "HOME": self.home.name},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            close_fds=False,
            preexec_fn=pipes_place,
        )
        os.close(commands)
        os.close(answers)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        os.close(self.commands)
        self.process.wait(30)
        self.home.cleanup()
        if not kind:
            assert not self.errors, self.errors

    def _receive(self):
        while b"\0" not in self.pending:
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has exited"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        level = message.get("params", {}).get("entry", {}).get("level")
        if message.get("method") == "Runtime.exceptionThrown" or level == "error":
            self.errors.append(message["params"])
        if message.get("method") == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        return message

    def call(self, method, **params):
        self.number += 1
        message = {"id": self.number, "method": method, "params": params}
        if self.session:
            message["sessionId"] = self.session
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self.number:
            continue
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, fragment=""):
        self.call("Page.navigate", url=self.url + fragment)
        while self.evaluate("location.protocol + document.readyState") != "file:complete":
            continue
        self.evaluate(SETTLED)
        return self

    def back(self):
        self.evaluate(
            "new Promise(done => { addEventListener('hashchange', done); history.back(); })"
        )
        self.evaluate(SETTLED)

    def resize(self, width, height):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def use_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.evaluate(SETTLED)

    def texts(self, selector):
        return self.evaluate(
            f"Array.from(document.querySelectorAll({json.dumps(selector)}), e => e.textContent)"
        )

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def rows(self, selector):
        return self.evaluate(
            f"Array.from(document.querySelectorAll({json.dumps(selector + ' tr')}),"
            " row => Array.from(row.querySelectorAll('td'), cell => cell.textContent))"
            ".filter(cells => cells.length)"
        )

    def box(self, selector):
        """Scrolls to the element, and gives its place in the window."""
        return self.evaluate(
            f"{{ const e = document.querySelector({json.dumps(selector)});"
            " e.scrollIntoView({ block: 'center' }); e.getBoundingClientRect().toJSON(); }"
        )

    def mouse(self, kind, x, y):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def click(self, selector, x=None, y=None):
        """In its middle, or so many pixels from its top left corner."""
        box = self.box(selector)
        x = box["left"] + (box["width"] / 2 if x is None else x)
        y = box["top"] + (box["height"] / 2 if y is None else y)
        self.mouse("mousePressed", x, y)
        self.mouse("mouseReleased", x, y)
        self.evaluate(SETTLED)

    def drag(self, selector, start, end):
        """Between two fractions of its width."""
        box = self.box(selector)
        for kind, part in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.mouse(kind, box["left"] + part * box["width"], box["top"] + 30)
        self.evaluate(SETTLED)

    def press(self, *keys):
        codes = {"Tab": 9, "Enter": 13, "Escape": 27}
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in ("keyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    text=text if kind == "keyDown" else "",
                    windowsVirtualKeyCode=codes.get(key, 0),
                )
            self.evaluate(SETTLED)

    def screenshot(self, path):
        data = self.call("Page.captureScreenshot")["data"]
        pathlib.Path(path).write_bytes(base64.b64decode(data))
