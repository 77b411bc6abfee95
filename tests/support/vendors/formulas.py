# SPDX-License-Identifier: GPL-2.0
"""For each "CPU LIST FORMULAS" line, prints the Top-Down nodes that differ from the vendor's.

Both sides get the same seeded counts. The tool gets them by the vendor's encodings, so a formula
that reads another event than the vendor's fails too.
"""

import csv
import functools
import json
import random
import re
import subprocess
import sys
from pathlib import Path

from cases import cases_compare
from lists import events_read, terms_format, terms_of

SEEDS = range(3)
DEEPEST = 3
TOLERANCE = 0.01
SUFFIXES = {"c": "cmask", "e": "edge", "i": "inv", "eq": "eq"}
FUNCTIONS = {"min": min, "max": max, "d_ratio": lambda a, b: a / b}
AMD_NODES = {
    "frontend_bound": "Frontend_Bound", "frontend_bound_by_latency": "Fetch_Latency",
    "frontend_bound_by_bandwidth": "Fetch_Bandwidth", "bad_speculation": "Bad_Speculation",
    "bad_speculation_from_mispredicts": "Branch_Mispredicts",
    "bad_speculation_from_pipeline_restarts": "Machine_Clears", "backend_bound": "Backend_Bound",
    "backend_bound_by_memory": "Memory_Bound", "backend_bound_by_cpu": "Core_Bound",
    "retiring": "Retiring", "retiring_from_fastpath": "Light_Operations",
    "retiring_from_microcode": "Heavy_Operations", "smt_contention": "SMT_Contention",
}

# Each reader gives formulas by name, as fractions, and the names among them that are nodes.


def p_core_read(path):
    formulas = {}
    for metric in json.loads(path.read_text())["Metrics"]:
        names = {item["Alias"]: item["Name"] for item in metric["Events"] + metric["Constants"]}
        formula = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), metric["Formula"])
        is_node = metric["Category"] == "TMA" and not re.match("Info|Bottle", metric["MetricName"])
        if is_node and metric["Level"] <= DEEPEST:
            formulas[metric["MetricName"]] = f"({formula.replace(':perf_metrics', '')}) / 100"
    return formulas, list(formulas)


def e_core_read(path):
    formulas, nodes = {}, []
    for row in csv.DictReader(path.read_text().splitlines()[2:]):
        name = row["Level1"] or row["Level2"] or row["Level3"]
        formulas[name] = row["LNL-SKT"]
        if row["Key"] in ("FE", "BAD", "BE", "RET"):
            nodes.append(name)
    return formulas, nodes


def amd_read(path):
    formulas = {}
    for metric in json.loads(path.read_text()):
        formula = re.sub(r"cpu@(.*?)\\,cmask\\=0x(\d)@", r"\1:c\2", metric["MetricExpr"])
        formulas[metric["MetricName"]] = formula
    formulas.update({ours: theirs for theirs, ours in AMD_NODES.items()})
    return formulas, list(AMD_NODES.values())


class Run:
    """Counts that are made up as formulas ask for them."""

    def __init__(self, events, formulas, seed):
        self.events = events
        self.formulas = formulas
        self.random = random.Random(seed)
        self.counts = {}

    def event_spell(self, name):
        if name.endswith(":retire_latency"):
            event = self.event_spell(name.split(":")[0])
            return event + ("R" if event.endswith("/") else ":R")
        base, *suffixes = name.split(":")
        terms = terms_of(self.events.get(base, {}))
        if "event" not in terms:
            return name
        for suffix in suffixes:
            letters, number = re.fullmatch(r"([a-z]+)(\d+)", suffix).groups()
            terms[SUFFIXES[letters]] = int(number)
        return f"cpu/{terms_format(terms)}/"

    def count_make(self, name):
        """Wholes are larger than their parts, so that few nodes end at a bound of 0 or 100."""
        # The tool scales level 1 to 100%, as true counts have it.
        if name == "TOPDOWN_BE_BOUND.ALL_P":
            others = sum(map(self.value, ("Frontend_Bound", "Bad_Speculation", "Retiring")))
            return round(self.value("#SLOTS") * (1 - others))
        if name.endswith(":retire_latency"):
            return self.random.randrange(1, 20)
        scale = 1
        if re.search(r"\.SLOTS$|UNHALTED\.(THREAD|CORE)$|^ls_not_halted", name):
            scale = 40
        elif re.search(r"METRICS\.(FRONT|BAD|BACK|RETIRING)|CLEARS_COUNT|"
                       r"CLEARS\.COUNT|EXECUTED\.THREAD|STARVATION|disp\.all|\.not_complete|"
                       r"ret_ops|frontend$", name):
            scale = 10
        if re.search(r"CLEARS_COUNT|disp\.all|frontend$|\.SLOTS$|EXECUTED\.THREAD", name):
            scale *= 5
        return self.random.randrange(1_000_000, 3_000_000) * scale

    @functools.cache
    def value(self, name):
        if name in self.formulas:
            text = re.sub(r"(?<![\w.])[#A-Za-z][\w.:]*", self.word_replace, self.formulas[name])
            return eval(text, dict(FUNCTIONS))
        return self.counts.setdefault(self.event_spell(name), self.count_make(name))

    def word_replace(self, word):
        is_syntax = word[0] in ("if", "else", *FUNCTIONS)
        return word[0] if is_syntax else f"({self.value(word[0])})"


def nodes_import(cpu, counts):
    rows = "".join(f"{count};;{event}\n" for event, count in counts.items())
    command = ["lowskid", "topdown", "--import", "-", "--cpu", cpu, "--no-smt", "--format", "json",
               "-l", "2" if cpu.startswith("zen") else str(DEEPEST)]
    result = subprocess.run(command, input=rows, stdout=subprocess.PIPE, text=True, check=True)
    return {node["name"].split(".")[-1]: node["percent"]
            for node in json.loads(result.stdout)["nodes"]}


def differences_find(cpu, source, path):
    read = amd_read if cpu.startswith("zen") else e_core_read if ".csv" in path else p_core_read
    formulas, nodes = read(Path(path))
    events = events_read(cpu, source)
    # Coyote Cove has no event for it.
    if cpu == "nvl-p":
        nodes.remove("Cond_TK_Bwd_Mispredicts")
    differences = set()
    unbounded = set()

    for seed in SEEDS:
        run = Run(events, formulas, seed)
        theirs = {node: 100 * run.value(node) for node in nodes}
        ours = nodes_import(cpu, run.counts)
        for node in {*theirs, *ours}:
            if node not in theirs or ours.get(node) is None:
                differences.add(f"{node} is on one side only")
            elif 0 <= theirs[node] <= 100 and abs(ours[node] - theirs[node]) > TOLERANCE:
                differences.add(f"{node} is {ours[node]}, not {theirs[node]}, with seed {seed}")
        unbounded.update(node for node in nodes if TOLERANCE < theirs[node] < 100)

    differences.update(f"no seed tests {node}" for node in set(nodes) - unbounded)
    return sorted(differences)


if __name__ == "__main__":
    sys.exit(cases_compare(differences_find))
