#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernel instructions added for each user-mode PEBS sample with an LBR call stack, beside perf.
#
# The model counts every kernel instruction on every CPU, so draining, writing and switching are
# in. Each tool runs a short and a long workload, and the difference leaves out its start-up. The
# same difference without any tool is taken off.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly target=20

# shellcheck disable=SC2317 # It runs in the guest.
spans_take() {
	local event=(-e instructions:upp -c 10007 --call-graph lbr) threads rounds load

	lowskid record -N -o /tmp/warm.data "${event[@]}" -- callers 1 1
	perf record -q -N -B --no-bpf-event -o /tmp/warm.perf "${event[@]}" -- callers 1 1
	for threads in '' 2; do
		for rounds in 2000 42000; do
			load=(callers $((rounds / ${threads:-1})) ${threads:+"$threads"})
			rig-ctl span -o "none-$threads-$rounds" -- "${load[@]}"
			rig-ctl span -o "lowskid-$threads-$rounds" -- \
				lowskid record -N -o "/tmp/$threads-$rounds" "${event[@]}" -- "${load[@]}"
			rig-ctl span -o "perf-$threads-$rounds" -- perf record -q -N -B --no-bpf-event \
				-m 4M -o "/tmp/$threads-$rounds.perf" "${event[@]}" -- "${load[@]}"
		done
	done
}

# row_print NAME THREADS
row_print() {
	jq -rs --arg name "$1" --argjson target $target '
		def rise(i; field): .[i + 1][field] - .[i][field];
		def each(i; field): (rise(i; field) - rise(0; field)) / rise(i; "pebs_written");
		def show(i): "\(each(i; "kernel_instructions") | round) instructions, " +
			"\(each(i; "pmu_msr_accesses") * 100 | round / 100) PMU MSRs, " +
			"\(each(i; "nmis") * 1000 | round / 1000) NMIs";
		(each(4; "kernel_instructions") / each(2; "kernel_instructions")) as $ratio |
		"\($name), emulated: lowskid \(show(2)); perf \(show(4))",
		"  1/\($ratio * 10 | round / 10) of perf, target 1/\($target): " +
			if $ratio >= $target then "met" else "MISSED" end
	' "$work"/{none,lowskid,perf}-"$2"-{2000,42000}
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tests/rig/run --kernel "${RIG_KERNEL:-6.1}" --dir "$work" -- \
	"set -e; $(declare -f spans_take); spans_take" 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}

{
	row_print 'A sample with its stack, one thread' ''
	row_print 'A sample with its stack, two migrating threads' 2
} | tee "$work/rows"
! grep -q MISSED "$work/rows"
