# SPDX-License-Identifier: GPL-2.0
"""For scripts/pictures: pictures.py SCREEN.ansi|PAGE.html OUT.png."""

import html
import pathlib
import re
import sys

from chromium import Page

STYLES = {
    "1": "font-weight: bold",
    "2": "opacity: .7",
    "7": "background: #d5d9e0; color: #14171d",
    "31": "color: #ff7b72",
    "32": "color: #7ee787",
}


def screen_to_html(text):
    """From what 'tmux capture-pane -e' prints."""
    parts, active = [], set()
    for index, part in enumerate(re.split(r"\x1b\[([0-9;]*)m", text)):
        if index % 2 == 0:
            style = "; ".join(STYLES[code] for code in sorted(active))
            parts.append(f'<span style="{style}">{html.escape(part)}</span>')
            continue
        for code in part.split(";"):
            if code in ("", "0"):
                active = set()
            elif code.startswith("3"):
                active -= {"31", "32"}
            if code in STYLES:
                active.add(code)
    return (
        '<meta charset="utf-8"><body style="margin: 10px; overflow: hidden; background: #14171d">'
        f'<pre style="margin: 0; font: 14px/18px monospace; color: #d5d9e0">{"".join(parts)}</pre>'
    )


def main(source, picture):
    size = (1100, 1560)
    if source.endswith(".ansi"):
        text = pathlib.Path(source).read_text()
        source, size = source + ".html", (696, 452)
        pathlib.Path(source).write_text(screen_to_html(text))
    with Page(source, *size) as page:
        page.open().screenshot(picture)


main(*sys.argv[1:])
