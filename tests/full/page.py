# SPDX-License-Identifier: GPL-2.0
"""The steps of page.bats. Each figure is compared with that of the command that the page shows."""

import collections
import json
import re
import subprocess
import sys

from chromium import Page

FRAME_HEIGHT = 18


def shell(line):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def answer(command):
    return json.loads(shell(command + " --format json"))


def page_of(name, options=""):
    shell(f"lowskid view -o {name}.html {options} {name}.data")
    return Page(f"{name}.html")


def number(text):
    return float(text.rstrip("%").replace(",", ""))


def nanoseconds(text):
    value, unit = text.split()
    return float(value) * {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]


def is_rounded(text, ns):
    return abs(nanoseconds(text) - ns) <= 0.0051 * ns + 0.5


def functions_agree(page, inclusive=True):
    command = page.text("#functions .command")
    event = page.evaluate("document.querySelector('#event').selectedOptions[0].text")
    wanted = {
        (row["dso"], row["symbol"]): row for row in answer(command)["rows"] if row["event"] == event
    }
    rows = page.rows("#functions")
    assert len(rows) == min(len(wanted), 100) > 0, (rows, wanted)
    for own, whole, samples, dso, symbol in rows:
        row = wanted[dso, symbol]
        assert number(samples) == row["samples"], (symbol, samples, row)
        assert abs(number(own) - row["percent"]) <= 0.0051, (symbol, own, row)
        assert not inclusive or abs(number(whole) - row["inclusive_percent"]) <= 0.0051, row
    total = number(page.text("#chosen").split()[0])
    assert total == sum(row["samples"] for row in wanted.values()), total
    return command


def filters():
    with page_of("polling") as page:
        page.open()
        first = functions_agree(page)
        page.drag(".area", 0.5005, 0.7)
        dragged = functions_agree(page)
        assert "--time 5.500000000,5." in dragged, dragged
        assert page.text("#flame .detail").startswith(f"all: {page.text('#chosen')}")
        page.click("[data-key=thread9]")
        assert "--tid 9" in functions_agree(page)
        page.back()
        assert functions_agree(page) == dragged
        page.click("[data-key=cpu0]")
        assert "--cpu 0" in functions_agree(page)
        shared = page.evaluate("location.hash")
        page.click("#reset")
        assert functions_agree(page) == first
    with Page("polling.html") as page:
        assert "--cpu 0 --time" in functions_agree(page.open(shared))
    with page_of("polling", "--tid 7,9 --time 5.1005,") as page:
        page.open().drag(".area", 0.0001, 0.5)
        page.click("[data-key=thread7]")
        assert "--tid 7 --time 5.100500000," in functions_agree(page)


def folded(page):
    lines = shell(page.text("#flame .command") + " --format folded").splitlines()
    return [(line.rsplit(" ", 1)[0].split(";"), int(line.rsplit(" ", 1)[1])) for line in lines]


def frames_seen(page):
    """Moves the mouse across every row, and gives the depth, name and samples of what it meets."""
    box = page.box("#flame canvas")
    seen = set()
    for depth in range(1, round(box["height"]) // FRAME_HEIGHT):
        for step in range(20):
            x = box["left"] + (step + 0.5) * box["width"] / 20
            page.mouse("mouseMoved", x, box["top"] + (depth + 0.5) * FRAME_HEIGHT)
            name, rest = page.text("#flame .detail").rsplit(": ", 1)
            seen.add((depth, name, int(number(rest.split()[0]))))
    return {frame for frame in seen if frame[1] != "all"}


def frames_of(stacks):
    sums = collections.Counter()
    for names, samples in stacks:
        for depth in range(1, len(names) + 1):
            sums[tuple(names[:depth])] += samples
    return {(len(path), path[-1].removesuffix("_[k]"), samples) for path, samples in sums.items()}


def flame():
    with page_of("polling") as page:
        stacks = folded(page.open())
        assert frames_seen(page) == frames_of(stacks), frames_of(stacks)
        page.click("#inverted")
        assert frames_seen(page) == frames_of([(names[::-1], n) for names, n in stacks])
        page.click("#flame canvas", 5, 1.5 * FRAME_HEIGHT)
        assert page.text("#code h3").startswith("poll 30.00%")
        assert page.evaluate("location.hash.includes('zoom=')")
        page.click("#flame canvas", 900, 1.5 * FRAME_HEIGHT)
        assert page.text("#flame .detail") == "poll: 600 samples, 30.00%"


def code_agrees(page):
    rows = answer(page.text("#code .command"))["rows"]
    sampled = [row for row in rows if row["samples"]]
    wanted = [(row["address"][2:], row["samples"], row["percent"]) for row in sampled]
    shown = [row for row in page.rows("#code") if row[1]]
    assert len(shown) == len(wanted) > 0, (shown, wanted)
    for (share, samples, address, _), row in zip(shown, wanted):
        assert (address, number(samples)) == row[:2] and abs(number(share) - row[2]) <= 0.0051


def table():
    with page_of("polling") as page:
        page.open().click("[data-key=sortinclusive]")
        assert [row[4] for row in page.rows("#functions")] == ["run", "work", "poll", "send"]
        page.click("[data-key=sortsymbol]")
        assert [row[4] for row in page.rows("#functions")] == ["poll", "run", "send", "work"]
        page.press("/", "O", "r")
        assert [row[4] for row in page.rows("#functions")] == ["work"]
        page.back()
        assert len(page.rows("#functions")) == 4
    with page_of("recursion") as page:
        functions_agree(page.open())
        assert "descend" in page.texts("#functions td .link")
    with page_of("counters") as page:
        page.open().click("#functions td .link")
        assert any("fake-counters.c:" in text for text in page.texts("#code .source"))
        code_agrees(page)
        page.click("[data-key=cpu1]")
        page.click("#functions td .link")
        code_agrees(page)


def timeline():
    with page_of("waits") as page:
        page.open()
        title = page.evaluate("document.querySelector('[data-key=thread7]').title")
        shown = dict(re.findall(r", ([a-zA-Z ]+) ([0-9.]+ \w+)", title))
        (thread,) = answer("lowskid offcpu -i waits.data --tid 7")["threads"]
        assert is_rounded(shown["blocked"], thread["blocked_ns"]), (shown, thread)
        assert is_rounded(shown["waiting for a CPU"], thread["runnable_ns"]), (shown, thread)
        colours = page.evaluate(
            "{ const c = document.querySelector('[data-key=thread7]').nextSibling;"
            " const row = c.getContext('2d').getImageData(0, 10, c.width, 1);"
            " new Set(new Uint32Array(row.data.buffer)).size; }"
        )
        assert colours >= 3, colours


def messages():
    with page_of("pipeline", "--over 19us") as page:
        whole = answer("lowskid tail -i pipeline.data --over 19us")
        page.open()
        assert page.text(".percentiles").startswith(f"All {whole['messages']:,} messages")
        assert page.texts("#messages > ul")[0] == "".join(whole["verdict"])
        causes = {message["cause"] for message in whole["slow_messages"]}
        assert set(page.texts("#messages .legend span")) == causes | {"typical"}

        page.drag(".area", 0.44, 0.48)
        assert [row[1] for row in page.rows("#messages > div:not(#message)")] == ["2300"]
        # The highest point that is drawn in colour.
        x, y = page.evaluate(
            "{ const c = document.querySelector('#messages canvas');"
            " const d = c.getContext('2d').getImageData(0, 0, c.width, c.height).data;"
            " const spread = rgb => Math.max(...rgb) - Math.min(...rgb);"
            " let i = 0; while (d[i + 3] < 255 || spread(d.slice(i, i + 3)) < 70) i += 4;"
            " [i / 4 % c.width, Math.floor(i / 4 / c.width)]; }"
        )
        page.click("#messages canvas", x, y)
        one = answer(page.text("#message .command"))
        assert one["id"] == "2300"
        assert is_rounded(page.text("#message h3").split(": ")[1], one["latency_ns"])
        rows = page.rows("#message .parts")
        assert len(rows) == len(one["parts"]) > 3
        for (stage, _, time, _, what, _), part in zip(rows, one["parts"]):
            assert (stage, what) == (part["stage"], part["name"]), part
            assert is_rounded(time, part["ns"]), part


def topdown():
    with page_of("counters") as page:
        page.open()
        function = answer("lowskid report -i counters.data")["functions"][0]
        assert page.texts("#topdown h3")[0].startswith(function["symbol"])
        shown = dict(
            page.evaluate(
                "Array.from(document.querySelector('.tree').querySelectorAll('.node'),"
                " node => [node.children[0].textContent, node.children[1].textContent])"
            )
        )
        for name in ("Frontend_Bound", "Bad_Speculation", "Backend_Bound", "Retiring"):
            assert abs(number(shown[name]) - function[name.lower()]) <= 0.051, (shown, function)
        assert page.texts(".tree details .node")


def keyboard():
    with page_of("polling") as page:
        page.open()

        def tab_to(selector):
            for _ in range(40):
                if page.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                    return
                page.press("Tab")
            raise AssertionError(f"Tab does not reach {selector}")

        tab_to("#from")
        page.press(*"0.5", "Enter")
        assert "--time 5.500000000," in functions_agree(page)
        tab_to("[data-key=thread7]")
        page.press("Enter")
        assert "--tid 7" in functions_agree(page)
        tab_to("#flame canvas")
        page.press(*["ArrowDown"] * 5)
        assert page.text("#flame .detail") == "work: 400 samples, 80.00%"
        page.press("Enter")
        assert page.text("#code h3").startswith("work")
        tab_to("[data-key=sortsymbol]")
        page.press("Enter", "Tab", "Enter")
        assert page.text("#code h3").startswith("poll")

        brightness = (
            "[getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0],"
            " document.querySelector('#flame canvas').getContext('2d')"
            ".getImageData(500, 5, 1, 1).data[0]]"
        )
        assert all(int(value) > 150 for value in page.evaluate(brightness))
        page.use_scheme("dark")
        assert all(int(value) < 100 for value in page.evaluate(brightness))


def hostile():
    with page_of("names") as page:
        page.open("#from=1e9&until=-4&event=99&thread=<b>&function=0&zoom=7.x.0&sort=__proto__")
        assert "</text><script>alert(1)</script>]]>" in page.texts("#functions td .link")
        assert page.text("[data-key=thread7]") == "\\x1b[2J\\xff\\x0a 7"
        assert page.evaluate("document.querySelectorAll('section script, section b').length") == 0
        assert len(page.requests) == 1, page.requests
    with page_of("troubled") as page:
        page.open()
        assert "Emulated CPU" in page.texts("p")[0] and "12 samples" in page.text("#about pre")
        page.open("#event=1")
        functions_agree(page)


def thinned():
    with page_of("varied") as page:
        page.open()
        assert "have [thinned] for their callers" in page.text(".thinned")
        functions_agree(page, inclusive=False)
        page.drag(".area", 0.3, 0.6)
        functions_agree(page, inclusive=False)


def recording():
    with page_of("perf") as page:
        for event in range(2):
            page.open(f"#event={event}")
            functions_agree(page)
        page.drag(".area", 0.2, 0.7)
        functions_agree(page)
        page.click("#functions td .link")
        code_agrees(page)


globals()[sys.argv[1]]()
