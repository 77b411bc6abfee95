#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What perf records here by its timer, against what perf reads in it.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../perf
load ../checkout

setup() {
	workloads=$CHECKOUT/build/workloads
	cd "$BATS_TEST_TMPDIR" || return
	perf_require
}

# FILE: each of the program's functions has perf's count, and so has the whole.
agrees() {
	perf script -i "$1" -G -F ip,sym,dso >lines
	awk '$3 ~ /callers\)$/ && $2 != "[unknown]" { n[$2]++ } END { for (s in n) print s, n[s] }' lines |
		sort >theirs
	lowskid report --format json "$1" >report.json
	jq -r '.rows[] | select(.dso == "callers" and .symbol != "[unknown]") | "\(.symbol) \(.samples)"' \
		report.json | sort | diff theirs -
	grep '^leaf ' theirs
	jq_true --argjson all "$(wc -l <lines)" '.samples == $all and .damage == null' report.json
}

@test "perf.data: plain, compressed and piped files give perf's counts" {
	perf_record -g -o plain -- "$workloads/callers" 5000 2
	agrees plain
	perf_record -g -z -o packed -- "$workloads/callers" 10000
	agrees packed
	perf_record -o - -- "$workloads/callers" 10000 >piped
	agrees piped
	lowskid report --format json - < <(cat piped) | diff report.json -
}

@test "perf.data: DWARF stacks give perf's counts, and perf's callers" {
	perf_record --call-graph dwarf,2048 -- "$workloads/callers" 5000
	agrees perf.data
	perf script --no-inline -F ip,sym | awk -v RS= '$2 == "leaf" { n[$4]++ }
		END { for (s in n) print s, n[s] }' | sort >theirs
	[ "$(wc -l <theirs)" = 2 ]
	lowskid report --callers leaf --format json | jq -r '.rows[] | "\(.symbol) \(.samples)"' |
		sort | diff theirs -
}

@test "perf.data: with leader sampling, each member has perf's total" {
	perf record -q -N -e '{cpu-clock,task-clock}:uS' -c 200000 -- "$workloads/callers" 10000
	perf script -F event,period | awk '{ n[$2] += $1 } END { for (e in n) printf "%s %d\n", e, n[e] }' |
		sort >theirs
	[ "$(wc -l <theirs)" = 2 ]
	lowskid report --sort pid --format json | jq -r '.rows[] | "\(.event): \(.period)"' | sort | diff theirs -
}

@test "perf.data: context switches are events, and no command trips on them" {
	# sleep alone may end without a sample, and then the timeline is empty.
	perf_record --switch-events -- sh -c "$workloads/callers 1000; sleep 0.01"
	switches=$(perf script --show-switch-events | grep -c RECORD_SWITCH)
	[ "$(lowskid dump --only kernel | grep -c switch)" = "$switches" ]
	lowskid export --to perfetto | jq_true '.traceEvents | length > 0'
	run -1 lowskid offcpu
	[[ $output == *--sample-cpu* ]]
	run -1 lowskid tail perf.data
}

@test "perf.data: offcpu tells preemption from sleep, and claims no wake-up" {
	perf_record --switch-events --sample-cpu -- taskset -c 0 \
		sh -c 'sleep 0.2; "$0" 50000 & "$0" 50000; wait' "$workloads/callers"
	lowskid offcpu --format json >waits.json
	holds '.waits[] | select(.thread == "sleep" and .ns > 195e6) | .state == "unknown"' waits.json
	holds '[.waits[] | select(.thread == "callers" and .reason == "preempted")] |
		length == 2 and all(.state == "runnable")' waits.json
	holds 'all(.waits[]; .state != "blocked" and .reason != "woken")' waits.json
}

@test "perf.data: a long read shows its progress on a terminal, and wipes it" {
	perf_record -g -o whole -- "$workloads/callers" 5000
	repeat-perf whole 100 >long
	# Each read is slowed, so that the file need not be large.
	script -qec 'strace -qq -o /dev/null -e trace=pread64 -e inject=pread64:delay_exit=60000 \
		lowskid report long' /dev/null >screen
	grep -aP '\rlowskid: reading long: \d+%' screen
	grep -aP '\r\x1b\[KMachine' screen
	run -0 --separate-stderr lowskid report long
	[ -z "${stderr?}" ]
}

@test "perf.data: a cut file gives what precedes the cut, or an error" {
	for mode in --no-buildid-cache -z; do
		perf_record "$mode" -m 2 -o whole -- "$workloads/callers" 5000
		size=$(stat -c %s whole) before=0
		for ((cut = 9; cut < size; cut += size / 23)); do
			head -c "$cut" whole >part
			run --separate-stderr lowskid report --sort pid --format json part
			[[ ${stderr:?} == *"cut short"* && $status -le 1 ]]
			((status)) && continue
			[[ $output =~ \"samples\":\ *([0-9]+) ]]
			((BASH_REMATCH[1] >= before))
			before=${BASH_REMATCH[1]}
		done
		((before))
	done
}

@test "a file that is emptied while it is read gives a message, and no crash" {
	perf record -q -N -e cpu-clock:u -c 50000 -- "$workloads/callers" 100000
	# The pipe holds dump back until the file is gone.
	{ lowskid dump perf.data 2>errors || echo $? >status; } |
		{ read -r _ && truncate -s 0 perf.data && cat >/dev/null; }
	[ "$(<status)" -eq 1 ]
	grep 'a file has shrunk' errors
}
