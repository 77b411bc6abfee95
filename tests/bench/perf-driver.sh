#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf_event driver beside perf record, on this machine and as an ordinary user: how much each
# slows a workload with the same event and period, and how long each takes to record nothing.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly runs=25
# Two sets of runs with no tool at all differ by about this much.
readonly noise=1.01

make -s workloads
. tests/support/bench.bash
user_directory_enter 'The perf_event driver' build/lowskid build/workloads/two-phases

# NAME COMMAND...: adds its microseconds to the file NAME. Becoming the user is left out.
time_take() {
	# shellcheck disable=SC2016
	"${user[@]}" bash -ec 'start=$EPOCHREALTIME; "$@"; echo $((${EPOCHREALTIME/[.,]} - ${start/[.,]})) >&3' \
		timed "${@:2}" 3>>"$1" &>log
	rm -f ./*.data*
}

# NAME [TOOL...]: the workload times itself, which leaves out the tool's start and end.
workload_take() {
	"${user[@]}" "${@:2}" bash -c 'TIMEFORMAT=%R; { time ./two-phases 10 8000000; } 2>&3' 3>>"$1" &>log
	rm -f ./*.data*
}

# TITLE OPTION...
slowdown_print() {
	local title=$1 run
	shift
	rm -f alone ours theirs
	for ((run = 0; run < runs; run++)); do
		workload_take alone
		workload_take ours ./lowskid record "$@" --
		workload_take theirs perf record --user-callchains "$@" --
	done
	jq -rn --arg title "$title" --argjson noise $noise --slurpfile alone alone --slurpfile ours ours \
		--slurpfile theirs theirs '
		def median: sort[length / 2 | floor];
		def percent: (median / ($alone | median) - 1) * 1000 | round / 10;
		"\($title): the workload is \($ours | percent)% slower under lowskid, and " +
		"\($theirs | percent)% under perf: " +
		if ($ours | median) <= ($theirs | median) * $noise then "met" else "MISSED" end'
}

start_print() {
	local run
	rm -f ours theirs spared
	for ((run = 0; run < runs; run++)); do
		time_take ours ./lowskid record -- true
		time_take theirs perf record -- true
		time_take spared perf record -N -B --no-bpf-event -- true
	done
	jq -rn --slurpfile ours ours --slurpfile theirs theirs --slurpfile spared spared '
		def median: sort[length / 2 | floor];
		def ms: median / 100 | round / 10;
		(($theirs | median) / ($ours | median)) as $ratio |
		"record -- true: lowskid \($ours | ms) ms, perf \($theirs | ms) ms " +
		"(\($spared | ms) ms with -N -B --no-bpf-event), 1/\($ratio * 10 | round / 10), " +
		"target 1/5: " + if $ratio >= 5 then "met" else "MISSED" end'
}

{
	slowdown_print 'Samples at 20 kHz' -e cpu-clock:u -c 50021
	slowdown_print 'Samples with DWARF stacks at 4 kHz' -e cpu-clock:u -c 250007 --call-graph dwarf,8192
	start_print
} | tee rows
! grep -q MISSED rows
