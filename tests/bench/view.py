# SPDX-License-Identifier: GPL-2.0
"""view.py CAPTURE: times the browser and the page on it, for view.sh."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time

from chromium import Page

# The browser has answered once it has written something and then nothing for this long.
QUIET_SECONDS = 0.4
KEYS = [
    ("a line down", "j"),
    ("the end", "\x1bOF"),
    ("the top", "\x1bOH"),
    ("callers", "\n"),
    ("instructions", "\n"),
    ("back", "qq"),
    ("threads", "t"),
    ("one thread", "\n"),
    ("all threads", "t"),
    ("a time", "T10%,90%\n"),
    ("all times", "T\n"),
    ("a search", "/std\n"),
    ("no search", "/\n"),
    ("one object", "d"),
    ("all objects", "d"),
    ("inclusive", "I"),
]
FILTERS = ["from=100&until=400", "from=100&until=401&search=a", "inverted=1", "sort=symbol", "v=1"]


def judge(name, value, unit, limit):
    print(f"  {name}: {value:.3g} {unit}, against {limit}: {'met' if value <= limit else 'MISSED'}")
    return value <= limit


def last_output(terminal):
    """When the output ended."""
    select.select([terminal], [], [], 600)
    while select.select([terminal], [], [], QUIET_SECONDS)[0]:
        os.read(terminal, 1 << 16)
        last = time.monotonic()
    return last


def browser_measure(capture):
    began = time.monotonic()
    pid, terminal = pty.fork()
    if not pid:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        os.execvpe("lowskid", ["lowskid", "view", capture], {**os.environ, "TERM": "xterm"})
    seen = b""
    while b"? keys" not in seen:
        seen += os.read(terminal, 1 << 16)
    first = time.monotonic() - began
    keys = {}
    for name, text in KEYS:
        # What is typed before the last key is only echoed.
        if len(text) > 1 and text[0] != "\x1b":
            os.write(terminal, text[:-1].encode())
            last_output(terminal)
            text = text[-1]
        began = time.monotonic()
        os.write(terminal, text.encode())
        keys[name] = 1000 * (last_output(terminal) - began)
    os.write(terminal, b"q")
    os.waitpid(pid, 0)
    return first, keys


def report_seconds(capture):
    began = time.monotonic()
    subprocess.run(["lowskid", "report", capture], check=True, capture_output=True)
    return time.monotonic() - began


def page_measure(capture):
    subprocess.run(["lowskid", "view", "-o", "page.html", capture], check=True, capture_output=True)
    with Page("page.html") as page:
        began = time.monotonic()
        page.open()
        opened = time.monotonic() - began
        print("  " + " ".join(page.texts(".thinned")))
        filters = [
            page.evaluate(
                "new Promise(done => { const began = performance.now();"
                " addEventListener('hashchange', () => requestAnimationFrame(() =>"
                " setTimeout(() => done(performance.now() - began))), { once: true });"
                f" location.hash = '{fragment}'; }})"
            )
            for fragment in FILTERS
        ]
    size = os.path.getsize("page.html") / 1e6
    os.remove("page.html")
    return size, opened, filters


def main(capture):
    report = min(report_seconds(capture) for _ in range(2))
    first, keys = browser_measure(capture)
    print(f"  report takes {report:.2f} s; keys, in ms: ", end="")
    print(", ".join(f"{name} {ms:.0f}" for name, ms in keys.items()))
    size, opened, filters = page_measure(capture)
    print("  filters, in ms: " + ", ".join(f"{ms:.0f}" for ms in filters))
    results = [
        judge("the first screen", first / report, "times report", 2),
        judge("the slowest key", max(keys.values()), "ms", 100),
        judge("the page", size, "MB", 20),
        judge("opening it", opened, "s", 2),
        judge("the slowest filter", max(filters), "ms", 200),
    ]
    return not all(results)


sys.exit(main(sys.argv[1]))
