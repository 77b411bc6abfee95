#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Intel PT in the kernel, beside samples and perf, and when its reader falls behind or dies.
# shellcheck disable=SC2016 # The variables in quotes are jq's and awk's.

load ../../support/guest

guest_tracing() {
	rig-ctl msrs | grep -q 'RTIT_CTL 0x.*[13579bdf]$'
}

guest_main() {
	local recorder spinner

	rig-ctl msrs >before.msrs
	rig-ctl set branch-log=1
	step kernel lowskid record -N -o kernel.data --pt=u,k -- taskset -c 1 many-paths 200
	rig-ctl set branch-log=0
	step sampled lowskid record -N -o sampled.data --pt -e cycles:upp -g -- many-paths 3000
	step whole lowskid record -N -o whole.data --pt -a -- many-paths 300
	step library lowskid record --pt-filter malloc@libc.so.6 -- true
	step nameless lowskid record --pt-filter no_such_function -- many-paths 1

	taskset -c 1 random-branches 9000000000 &
	spinner=$!
	rig-ctl span -o quiet.json -- lowskid record -N -o quiet.data --pt --quiet-cores 1 -p $spinner -- sleep 1
	lowskid record -N -o behind.data --pt-buffer 1M -p $spinner 2>behind.err &
	recorder=$!
	await guest_tracing
	step perf perf record -q -o /dev/null -e intel_pt//u true
	kill -STOP $recorder
	sleep 3
	kill -CONT $recorder
	sleep 1
	kill -INT $recorder
	wait $recorder

	lowskid record -N -o killed.data --pt -p $spinner 2>/dev/null &
	await guest_tracing
	kill -KILL $!
	wait $!
	kill $spinner
	sleep 1
	rig-ctl msrs >after.msrs
	step perf-after perf record -q -B -N -o perf.data -e intel_pt//u many-paths 100
}

setup_file() {
	guest_run guest_main --timeout 600
}

@test "the kernel's branches are the model's, with its code as it was patched" {
	step_gave kernel 0
	lowskid path --format json kernel.data >kernel.json
	holds '(.trace.gaps | add) == 0 and any(.calls[]; .symbol == "do_syscall_64" and .dso == "[kernel]")' kernel.json
	# The model's list has no line for the WRMSR that starts or ends a trace.
	lowskid path --show branches --format csv kernel.data |
		awk -F, 'NR > 1 && $5 != "0x0" && $7 != "0x0" { print $2, $5, $7 }' | same - branches-1.txt
}

@test "samples go beside a trace" {
	step_gave sampled 0
	lowskid report --format json sampled.data | holds '.samples > 0'
	lowskid path --format json sampled.data |
		holds '(.trace.gaps | add) == 0 and ([.calls[] | select(.symbol == "round_run")] | length) == 3000'
}

@test "whole CPUs are traced by task, but for the recorder" {
	step_gave whole 0
	own=$(lowskid dump --header whole.data | jq .capture.own_pid)
	lowskid path --format json whole.data |
		holds "([.calls[] | select(.symbol == \"round_run\")] | length) == 300 and all(.calls[]; (.tid | number) != ($own | number))"
}

@test "a filter that cannot be placed says why" {
	step_gave library 2
	grep -F 'record it with -p' library.err
	step_gave nameless 2
	grep -F "has no function 'no_such_function'" nameless.err
}

@test "a traced core gets no NMI" {
	holds '.nmis == 0' quiet.json
	lowskid path --show packets --format json quiet.data | holds '.bytes > 100000'
}

@test "a reader that is overtaken says so, and what it kept still fits the code" {
	grep -F 'overwritten before it was stored' behind.err
	lowskid path behind.data >behind.txt
	grep -F 'did not reach the file' behind.txt
	[ "$(grep -c '^Gaps' behind.txt)" -eq 1 ]
}

@test "perf cannot trace meanwhile, and can after a kill -9 has put everything back" {
	[ "$(<perf.status)" -ne 0 ]
	grep -i busy perf.err
	same <(grep RTIT before.msrs) <(grep RTIT after.msrs)
	step_gave perf-after 0
	lowskid path --format json perf.data | holds '[.calls[] | select(.symbol == "round_run")] | length == 100'
}
