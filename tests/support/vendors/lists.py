# SPDX-License-Identifier: GPL-2.0
"""The vendors' event lists, read without the tool's own reader."""

import json
from pathlib import Path

FIELDS = {"EventCode": "event", "UMask": "umask", "UMaskExt": "umask2", "CounterMask": "cmask",
          "EdgeDetect": "edge", "Invert": "inv", "AnyThread": "any", "Equal": "eq",
          "MSRValue": "config1"}
UNITS = {"-p": "cpu_core", "-e": "cpu_atom"}


def events_read(cpu, source):
    """By name, from one of Intel's files or from a folder of perf's."""
    source = Path(source)
    if source.is_file():
        events = json.loads(source.read_text())["Events"]
    else:
        files = [json.loads(path.read_text()) for path in source.glob("*.json")]
        events = [event for file in files if isinstance(file, list) for event in file
                  if "EventName" in event and event.get("Unit") == UNITS.get(cpu[-2:])]
    return {event["EventName"]: event for event in events}


def terms_of(event):
    """Those that are not 0. Of an event with several codes, the first."""
    terms = {term: int(event.get(field, "0").split(",")[0], 0) for field, term in FIELDS.items()}
    terms["umask2"] |= terms["umask"] >> 8
    terms["umask"] &= 0xff
    return {term: value for term, value in terms.items() if value}


def terms_format(terms):
    return ",".join(f"{term}={value:#x}" for term, value in terms.items())
