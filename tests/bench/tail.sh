#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tail's time and memory for ten million messages, and how they grow from a quarter of that.
# Each message has five stages on two threads, two tags and an interrupt.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for messages in 2500000 10000000; do
	build/tests/tools/fake-pipeline "$work/$messages" $messages
	command time -f '%e %M' -a -o "$work/costs" build/lowskid tail "$work/$messages" >"$work/report"
done
grep -q ' of 10,000,000 messages are slow' "$work/report"

awk '
	function judge(what, value, target) {
		printf "  %s: %.2f of the target: %s\n", what, value / target,
			value <= target ? "met" : "MISSED"
		missed += value > target
	}
	{ seconds[NR] = $1; mib[NR] = $2 / 1024 }
	END {
		printf "tail, native: 10 million messages in %.1f s and %d MiB; 2.5 million in %.1f s and %d MiB\n",
			seconds[2], mib[2], seconds[1], mib[1]
		judge("time, against 10 s", seconds[2], 10)
		judge("memory, against 1 GiB", mib[2], 1024)
		judge("growth of the time, against linear and a quarter", seconds[2] / seconds[1], 5)
		exit missed > 0
	}' "$work/costs"
