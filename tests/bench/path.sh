#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# path beside perf script, natively, on one trace that perf recorded in the rig.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/build:$PATH
unset DEBUGINFOD_URLS

readonly target=5
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tests/rig/run --stock --dir "$work" -- \
	'perf record -q -B -N --no-bpf-event -m 64,16M -e intel_pt/cyc/u many-paths 100000'
cd "$work"
missed=0

# The best of three.
seconds() {
	local run start

	for ((run = 0; run < 3; run++)); do
		start=$EPOCHREALTIME
		"$@" >/dev/null 2>errors || { cat errors >&2 && return 1; }
		echo "$start $EPOCHREALTIME"
	done | awk '{ print $2 - $1 }' | sort -n | head -n 1
}

# WHAT PERF-OPTION...
compare() {
	local ours theirs
	ours=$(seconds lowskid path --show "$1" perf.data)
	theirs=$(seconds perf script --ns "${@:2}")
	awk -v what="$1" -v ours="$ours" -v theirs="$theirs" -v target=$target 'BEGIN {
		printf "path --show %-13s %6.2f s, perf script %6.2f s: %5.1f times as fast (target %d)%s\n",
			what, ours, theirs, theirs / ours, target, theirs / ours < target ? " MISSED" : ""
		exit theirs / ours < target
	}' || missed=1
}

lowskid path --limit 1 perf.data | grep '^Trace'
compare branches --itrace=b -F tid,cpu,time,flags,ip,addr,sym,symoff
compare instructions --itrace=i1i -F tid,cpu,time,ip,sym,symoff,insn
exit $missed
