#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What GLib's containers would cost in place of our map and our heap. Each of ours earns its place
# only while it saves a tenth of some command's time.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/build:$PWD/build/tests/tools:$PWD/build/tests/bench/glib:$PATH

make -s build/tests/bench/glib/lowskid-{map,heap}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
missed=0

# CONTAINER ARGUMENT...: the best of five runs of each, alternating.
compare() {
	local run tool

	for ((run = 0; run < 5; run++)); do
		for tool in lowskid "lowskid-$1"; do
			command time -f '%U %S' -a -o "$1-$tool.times" "$tool" "${@:2}" >/dev/null 2>&1
		done
	done
	paste "$1"-lowskid{,"-$1"}.times | awk -v what="$2 with GLib's $1" '
		NR == 1 || $1 + $2 < ours { ours = $1 + $2 }
		NR == 1 || $3 + $4 < glib { glib = $3 + $4 }
		END {
			printf "%s, native: %.2f s against %.2f s, %.2f times as long: %s\n", what, glib, ours,
				glib / ours, (glib >= 1.1 * ours ? "met" : "MISSED")
			exit glib < 1.1 * ours
		}' || missed=1
}

fake-pipeline messages 1000000
step-branches stepped br_inst_retired.near_taken 7 >/dev/null
lowskid export --to perf stepped >exported
repeat-perf exported 100 >branches

compare map edges branches
compare heap tail messages
exit $missed
