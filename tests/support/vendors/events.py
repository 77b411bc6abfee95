# SPDX-License-Identifier: GPL-2.0
"""For each "CPU LIST" line, prints where encodings and counters differ from the vendor's."""

import json
import subprocess
import sys

from cases import cases_compare
from lists import events_read, terms_format, terms_of

GENERAL = 0xffffffff
LEAST_COMPARED = 20
# Intel keeps this off counter 1, and Linux puts it there, which is how perf has cycles:ppp.
AS_LINUX_HAS_THEM = {"INST_RETIRED.TOTAL_CYCLES_PS"}


def run(*command, given=None):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def encodings_compare(cpu, events):
    compared = 0
    for ours in json.loads(run("lowskid", "list", "--cpu", cpu, "--format", "json"))["events"]:
        theirs = terms_of(events.get(ours["name"], {}))
        # The lists give a fixed counter's event no code.
        if "event" not in theirs:
            continue
        pairs = [term.split("=") for term in ours["encoding"].split(",")]
        compared += 1
        if theirs != {term: int(value, 0) for term, value in pairs if int(value, 0)}:
            yield f"{ours['name']} is {ours['encoding']}, not {terms_format(theirs)}"
    if compared < LEAST_COMPARED:
        yield f"only {compared} names are in the list"


def counters_of(event, field):
    """The general ones as a set of slots, or None if the list does not say."""
    numbers = event.get(field, "").split(",")
    if not all(number.isdigit() for number in numbers):
        return None
    return sum(1 << int(number) for number in numbers) & GENERAL


def counters_compare(cpu, events):
    """Every event of the list, by its code: a user may give any of them."""
    events = [event for event in events.values()
              if counters_of(event, "Counter") and event["EventName"] not in AS_LINUX_HAS_THEM]
    given = "\n".join(terms_format(terms_of(event)) for event in events)
    lines = run("event-counters", cpu, given=given).splitlines()
    assert len(lines) == len(events)

    for event, line in zip(events, lines):
        ours = [int(slots) & GENERAL for slots in line.split()]
        is_precise = event.get("Precise", event.get("PEBS", "0")) != "0"
        needed = {"Counter": True, "PEBScounters": is_precise, "PDISTCounter": False}
        for slots, (field, is_needed) in zip(ours, needed.items()):
            theirs = counters_of(event, field)
            if (theirs is not None and slots & ~theirs) or (is_needed and not slots):
                yield f"{event['EventName']} has {slots:#x} for {field} {event.get(field)}"


def differences_find(cpu, source):
    events = events_read(cpu, source)
    return [*encodings_compare(cpu, events), *counters_compare(cpu, events)]


if __name__ == "__main__":
    sys.exit(cases_compare(differences_find))
