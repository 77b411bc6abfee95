#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Judges 'mem --sort variable,address,type,field' as JSON by a program's record of its objects.

Usage: fields-judge.py RECORD JSON. It prints the shares of the heap's accesses as JSON, and the
commonest misses on standard error. A library's nodes and buckets are in no record, so a type that
the record lacks is wrong only inside a recorded object, in a field too plain to hold it.
"""
import collections
import json
import re
import sys

STACK = 0x7FF000000000
LIBRARY = re.compile(r"(std|core|alloc|hashbrown|__gnu_cxx)::|[(&*]")


def record_read(path):
    objects, fields = collections.defaultdict(set), collections.defaultdict(list)
    with open(path, encoding="utf-8") as lines:
        for words in (line.rstrip("\n").split("\t") for line in lines):
            if words[0] == "object":
                start, size = int(words[2]), int(words[3])
                for address in range(start, start + size):
                    objects[address].add((words[1], start))
            elif words[0] == "field":
                fields[words[1]].append((words[2], int(words[3]), int(words[4])))
    return objects, fields


def field_fits(named, fields, offset):
    """The record has no members of members, and no indexes."""
    named = re.sub(r"\[\d*\]", "", named or "")
    return any(start <= offset < start + size and re.match(re.escape(name) + r"($|[.$])", named)
               for name, start, size in fields)


def verdict(row, address, objects, fields, recorded):
    name = row["type"]
    if name == "[unknown]":
        return "unknown"
    if name.startswith("["):
        return "wrong"
    here = objects.get(address, ())
    if name in fields:
        return "right" if any(
            kind == name and (row["offset"] is None or field_fits(row["field"], fields[name],
                                                                  address - start))
            for kind, start in here) else "wrong"
    if any(kind == name for kind, _ in here):
        return "right"
    if not here:
        is_array = name in recorded and not re.fullmatch("int|double|float|f64", name)
        return "wrong" if is_array else "library"
    # A member's own type is true, but is not what was asked.
    if any(kind in fields for kind, _ in here):
        return "library" if LIBRARY.match(name) and row["field"] else "member_only"
    return "wrong"


def main():
    objects, fields = record_read(sys.argv[1])
    recorded = {kind for here in objects.values() for kind, _ in here}
    counts, misses = collections.Counter(), collections.Counter()
    with open(sys.argv[2], encoding="utf-8") as answer:
        rows = json.load(answer)["rows"]
    for row in rows:
        address = int(row["data_address"], 16)
        if row["variable"] != "[heap, stack or mmap]" or address >= STACK:
            continue
        found = verdict(row, address, objects, fields, recorded)
        counts[found] += row["samples"]
        if found not in ("right", "library"):
            truth = sorted({kind for kind, _ in objects.get(address, ())})
            misses[f"{found}: {row['type']} {row['field']} at {row.get('location')} "
                   f"{row.get('insn')}, in {truth}"] += row["samples"]
    for text, samples in misses.most_common(12):
        print(samples, text, file=sys.stderr)
    total = sum(counts.values())
    json.dump({"samples": total, **{
        key: round(100 * counts[key] / total, 2)
        for key in ("right", "library", "member_only", "unknown", "wrong")}}, sys.stdout)
    print()


if __name__ == "__main__":
    main()
