#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# From PMU version 6 nothing refuses perf while the module captures, so a placeholder holds it back.
# CPU 0 is a P core, and CPU 1 an E core.

load ../../support/guest

guest_has_samples() {
	(($(stat -c %s "$1" 2>/dev/null || echo 0) > 12000))
}

# Runs the known loop twice under lowskid, and the command in between, which it does not follow.
guest_around() {
	local name=$1 options=$2
	shift 2
	mkfifo "/tmp/$name.go"
	# shellcheck disable=SC2086 # The options are words.
	step "$name" lowskid $options -- taskset -c 1 sh -c \
		"known-loop 1000000; touch /tmp/$name.half; read _ </tmp/$name.go; known-loop 1000000" &
	await test -e "/tmp/$name.half"
	step "$name-between" "$@"
	echo >"/tmp/$name.go"
	wait $!
}

guest_main() {
	local pmu cpu=0 newest

	newest=$(</run/rig/cache)/perf/perf
	kallsyms-trim

	# With its first event on a CPU, perf sets the global control for good.
	perf stat -a -o /dev/null -e instructions -- true

	# It also zeroes the counters that it has used, once a task maps an event and so may read them.
	perf stat -a -o /dev/null -e cpu_atom/r00c0/,cpu_atom/r00c4/,cpu_atom/r00c5/ -- true
	guest_around mapped 'stat --format json -e instructions:u,branches:u' \
		taskset -c 1 perf record -q -N -B --no-bpf-event -o /tmp/mapped.perf -e cpu_atom/r00c0/u -- true

	# perf leaves its settings in CFG_B and CFG_C, and the next capture is on the same counters.
	for pmu in cpu_core cpu_atom; do
		taskset -c $cpu perf record -q -N -B --no-bpf-event -o /tmp/before.perf -c 10007 \
			-e $pmu/r00c4/upp,$pmu/r00c0/upp -- known-loop 100000
		rig-ctl msrs >$pmu.before
		step $pmu-plain taskset -c $cpu lowskid record -o $pmu-plain.data -e branches:u -c 10007 -- \
			known-loop 1000000
		step $pmu-precise taskset -c $cpu lowskid record -o $pmu-precise.data -e instructions:upp \
			-c 10007 -- known-loop 1000000
		rig-ctl msrs >$pmu.after
		taskset -c $cpu perf record -q -N -B --no-bpf-event -o $pmu.perf -c 10007 \
			-e $pmu/r00c0/upp -- known-loop 1000000
		cpu=1
	done
	taskset -c 1 "$newest" record -q -N -B --no-bpf-event -o /tmp/reloads.perf -e \
		'{cpu_atom/r00c4,period=1000,acr_mask=3/u,cpu_atom/r08c4,period=1400,acr_mask=3/u}' -- \
		known-loop 10000
	rig-ctl msrs >reloads.before
	step reloads taskset -c 1 lowskid record -o reloads.data -e branches:u,branch-misses:u -c 10007 -- \
		known-loop 1000000

	# Each time that perf's task comes on the CPU, perf sets the whole global control.
	guest_around counted 'stat --format json -e instructions:u,branches:u' \
		taskset -c 1 perf stat -x ';' -e cpu_atom/r00c0/u -- callers 3000 2
	guest_around sampled 'record -o sampled.data -e instructions:upp -c 10007 --call-graph lbr' \
		taskset -c 1 perf record -q -N -B --no-bpf-event -o /tmp/during.perf -e cpu_atom/r00c0/upp \
		-c 10007 -- callers 3000 2
	guest_around pinned 'stat --format json -e instructions:u' \
		perf stat -a -e cpu_atom/r00c0/D -- taskset -c 1 callers 3000

	# A perf that starts during a capture has the PMU from its end.
	lowskid record -o /tmp/long.data -c 20011 -- callers 100000000 2>/dev/null &
	await guest_has_samples /tmp/long.data
	taskset -c 0 perf record -q -N -B --no-bpf-event -o outlives.perf -e cpu_core/r00c0/upp -c 10007 -- \
		sh -c "kill -INT $!; pkill -x callers; while kill -0 $! 2>/dev/null; do sleep 0.2; done
			known-loop 1000000" &
	wait

	step flood lowskid record -K none -o /tmp/flood.data -e instructions -c 2 -- known-loop 1000000
	step snoop taskset -c 1 lowskid stat -e cpu_atom/event=0x27,umask=2,config1=0x8000000000000001/u -- true
}

setup_file() {
	guest_run guest_main --timeout 600 >&2
}

@test "a capture does not inherit what perf's precise events left, and puts it back" {
	[[ $RIG_CPU == lnl ]] || grep -E 'cpu0 CFG_C0 0x[89a-f].{15}$' cpu_core.before
	for pmu in cpu_core cpu_atom; do
		steps_passed $pmu-plain $pmu-precise
		lowskid report --format json $pmu-plain.data | holds '.samples == 299 and .precise == 0'
		lowskid report --format json $pmu-precise.data | holds '.samples == 499 and .precise == 499'
		same $pmu.before $pmu.after
	done
}

@test "nor a counter's reloads" {
	grep -E 'cpu1 CFG_B0 0x[1-9]' reloads.before
	step_gave reloads 0
	lowskid dump --header reloads.data | holds '.counts | any(. == 3000016)'
}

@test "perf's precise samples are right after a capture" {
	for pmu in cpu_core cpu_atom; do
		near "$(perf script -f -i $pmu.perf -F ip | wc -l)" 499 1
	done
}

@test "a perf that starts during a capture waits, says so, and changes no count or sample" {
	steps_passed counted counted-between sampled sampled-between pinned mapped mapped-between
	grep -F '<not counted>' counted-between.err
	# The shell and its other programs add some 900,000. perf's task would add 190 million.
	for run in counted pinned mapped; do
		holds '[.counters[] | select(.event == "instructions:u").count] | add |
			. > 10000264 and . < 12000000' $run.out
	done
	lowskid report --format json sampled.data | holds '.status == [] and .samples > 998 and .samples < 1200'
}

@test "and gets the PMU when the capture ends" {
	near "$(perf script -f -i outlives.perf -F comm,ip | grep -c known-loop)" 499 2
}

@test "a throttled counter stays off though perf's handler turns everything on" {
	step_gave flood 0
	grep -F 'sampling was throttled at the interrupt limit' flood.err
}

@test "an E core's snoop register takes its value" {
	step_gave snoop 0
}
