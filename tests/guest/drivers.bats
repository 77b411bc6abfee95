#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The choice of a driver, and the perf_event one on a PMU: for an ordinary user, and beside the
# watchdog, perf, itself and the module.
# shellcheck disable=SC2016 # The variables in quotes are jq's.

load ../support/guest

# guest_user NAME ARGUMENT...
guest_user() {
	RIG_DRIVER=perf step "$1" setpriv --reuid 65534 --regid 65534 --clear-groups \
		env HOME=/tmp/user lowskid "${@:2}"
}

guest_unprivileged() {
	sysctl -q kernel.perf_event_paranoid=2
	ulimit -l 64
	guest_user stacks record -N -o stacks.data -c 10007 --call-graph lbr -- callers 1000
	guest_user unwound record -N -o unwound.data -c 50021 -- servers deep 20000
	guest_user distributed record -N -o distributed.data -e instructions:uppp -c 10007 --call-graph lbr -- \
		stacks tail 250000
	guest_user counts stat --format json -- known-loop 1000000
	guest_user topdown topdown --format json -- random-branches 2000000
	guest_user mem record -N -o mem.data --mem -c 211 -- sharing 20
	guest_user trace record -N -o trace.data --pt -- known-loop 1000
}

guest_stale_slots() {
	local cpu

	for cpu in 0 1; do
		taskset -c $cpu perf stat -e '{slots,topdown-retiring}:u' -o /dev/null -- pointer-chase 200000
	done
	rig-ctl msrs --all >slots.before
	guest_user cleared topdown -- true
	rig-ctl msrs --all >slots.after
}

guest_beside_perf() {
	local four=r01d1:u,r02d1:u,r04d1:u,r08d1:u

	RIG_DRIVER=perf step shared perf stat -e $four -o /dev/null -- \
		lowskid stat --format json -e r20d1:u -- pointer-chase 3000000
	# With a short period, the interrupts would slow the program in just the time that is sampled.
	RIG_DRIVER=perf step crowded perf stat -e $four -o /dev/null -- \
		lowskid record -N -o crowded.data -e r20d1:u -c 10007 -- pointer-chase 3000000

	# Linux gives a whole CPU's events their counters before any task's.
	perf stat -a -e $four -o /dev/null -- sh -c 'touch /tmp/counting; exec sleep infinity' &
	await test -e /tmp/counting
	RIG_DRIVER=perf step starved lowskid stat --format json -e r20d1:u -- pointer-chase 100000
	RIG_DRIVER=perf step outer lowskid record -N -o outer.data -e instructions:u -c 10007 -- \
		lowskid record -N -o inner.data -e branches:u -c 10007 -- known-loop 1000000
	cat /proc/sys/kernel/nmi_watchdog >watchdog
	pkill -x sleep
	wait
}

guest_software() {
	local driver events=instructions:u,page-faults:u,syscalls:sys_enter_write
	local writes=(dd if=/dev/zero of=/dev/null bs=1 count=200 status=none)

	for driver in module perf; do
		RIG_DRIVER=$driver step "$driver-counted" \
			lowskid stat --driver $driver --format json -e $events -- "${writes[@]}"
		RIG_DRIVER=$driver step "$driver-sampled" lowskid record --driver $driver -N -o $driver.data \
			-e instructions/period=10007/upp,syscalls:sys_enter_write -- "${writes[@]}"
	done
	perf stat -x , -o software.csv -e $events -- "${writes[@]}"
}

# From Linux 6.3, the samples of one switch or fault all have the id of the first event.
guest_shared_samples() {
	local record=(lowskid record --driver perf -N) loads=r01d1:u,r02d1:u,r04d1:u,r08d1:u,r10d1:u
	local by_thread=(lowskid stat --driver perf --format json --per-thread -e "$loads,instructions:u")
	local faults=(perf record -q -o /tmp/perf.data -e page-faults:u -c 1 --sample-identifier)

	step faults "${record[@]}" -o faults.data -e page-faults:u -c 1 -K fault -- known-loop 1000
	step switches "${record[@]}" -o switches.data -e cs -c 1 --off-cpu -m 32M -- \
		bash -c 'mkfifo /tmp/fifo; for i in {1..50}; do read -t 0.02 <>/tmp/fifo; done; true'
	step beside-switches "${by_thread[@]}" -- \
		perf record -q -o /tmp/perf.data -e cs -c 1 -- callers 300 3
	step beside-faults "${record[@]}" -o beside-faults.data -a -e page-faults:u -c 1 -- \
		"${faults[@]}" -- known-loop 1000
	step beside-kevents "${record[@]}" -o beside-kevents.data --no-samples -K fault -- \
		"${faults[@]}" -- callers 1
}

guest_main() {
	mkdir -m 777 /tmp/user
	(cd /tmp/user && guest_unprivileged)
	cp /tmp/user/*.* .
	guest_stale_slots
	guest_software
	RIG_DRIVER=perf guest_shared_samples
	guest_beside_perf
	sysctl -q kernel.perf_cpu_time_max_percent=25 kernel.perf_event_max_sample_rate=250
	RIG_DRIVER=perf step throttled lowskid record --driver perf -N -o throttled.data \
		-e instructions:u -c 2003 -- known-loop 1000000
}

setup_file() {
	RIG_DRIVER=module guest_run guest_main --append nmi_watchdog=1 >&2
}

@test "an ordinary user gets precise samples with whole LBR stacks" {
	step_gave stacks 0
	grep -E 'using perf_event.*needs root' stacks.err
	lowskid report --format json stacks.data | holds '.driver == "perf" and .samples > 300 and
		.precise == .samples and .lost == 0 and .stacks.method == "lbr" and
		.stacks.whole > 0.98 * .samples and .rows[0].symbol == "leaf"'
}

@test "also for instructions:ppp, for which Linux would not set the LBRs' filter" {
	step_gave distributed 0
	lowskid flame --no-inline --format folded distributed.data |
		grep -E '^_start;.*;main;case_tail;jumps_first;jumps_second;jumped_to;spin (9[5-9]|10.)$'
}

@test "and by default, stacks that are deeper than the LBRs" {
	step_gave unwound 0
	lowskid report --format json unwound.data | holds '.samples > 100 and .precise == .samples and
		.stacks.method == "unwind" and .stacks.whole > 0.95 * .samples and (.kernel_samples | number) < 5'
}

@test "and exact counts, Top-Down, data addresses and a trace" {
	steps_passed counts topdown mem trace
	holds '[.counters[] | select(.event | test("^(instructions|branches):u$")).count] ==
		[5000132, 3000016]' counts.out
	holds '.cores[0].bottleneck == "Bad_Speculation"' topdown.out
	lowskid mem --format json mem.data | holds '[.shared_lines[].sharing] | index("true") and index("false")'
	[ "$(lowskid path --show instructions trace.data | wc -l)" -eq 5132 ]
}

@test "with perf on the PMU, auto says so and shares it, and the watchdog stays on" {
	step_gave shared 0
	grep -E 'using perf_event.*perf events hold the PMU' shared.err
	holds '.counters[0] | (.running_percent | number) < 95 and (.count / 3000000 - 1 | fabs) < 0.3' shared.out
	[ "$(<watchdog)" = 1 ]
}

@test "an event that never got a counter has no count" {
	step_gave starved 0
	grep -E "'r20d1:u' was not counted.*other users of the PMU" starved.err
	holds '.counters[0] | .running_percent == 0 and .count == null' starved.out
}

@test "two captures sample one program at once" {
	step_gave outer 0
	near "$(lowskid report --format json --dsos known-loop outer.data | jq '[.rows[].samples] | add')" 499 3
	near "$(lowskid report --format json inner.data | jq .samples)" 299 2
}

@test "a recording that was multiplexed says for how long it sampled" {
	step_gave crowded 0
	grep -F 'multiplexed' crowded.err
	lowskid report --format json crowded.data | holds '(.sampled_percent | number) < 95 and
		(.samples * 10007 / .sampled_percent * 100 / 3000000 - 1 | fabs) < 0.3'
	lowskid report --format json inner.data | holds '.sampled_percent == 100'
}

@test "no CPU keeps the slots of an earlier run, which Linux would give a command that moves in exec" {
	local cpu before after

	step_gave cleared 0
	for cpu in 0 1; do
		before=$(awk -v cpu=cpu$cpu '$1 == cpu && $2 == "FIXED_CTR3" { print $3 }' slots.before)
		after=$(awk -v cpu=cpu$cpu '$1 == cpu && $2 == "FIXED_CTR3" { print $3 }' slots.after)
		echo "CPU $cpu had $before, and has $after"
		((before > 100000000 && ${after:?} < before / 10))
	done
}

@test "throttling is counted" {
	step_gave throttled 0
	lowskid report --format json throttled.data | holds '.losses.throttles > 0 and (.samples | number) < 2000'
}

@test "software events and tracepoints are counted and sampled beside either driver" {
	for driver in module perf; do
		steps_passed $driver-counted $driver-sampled
		holds '.counters[0].count > 10000 and .counters[2].count == 200' $driver-counted.out
		near "$(jq '.counters[1].count' $driver-counted.out)" \
			"$(awk -F , '/page-faults/ { print $1 }' software.csv)" 8
		lowskid report --format json --sort comm $driver.data | holds ".driver == \"$driver\" and
			(.rows | map(.samples) | length == 2 and .[0] > 10 and .[1] == 200)"
	done
}

@test "a fault or a switch that two of a capture's events sample is given to each of them once" {
	steps_passed faults switches
	lowskid report --format json faults.data | holds '.samples == 1 and .losses.samples == 0'
	[ "$(lowskid dump faults.data | grep -c fault_entry)" -ge 1 ]
	lowskid report --format json switches.data | holds '.samples >= 50 and .losses.samples == 0'
	lowskid offcpu switches.data | grep 'blocked.*sleep.*read_builtin'
}

@test "beside perf's samples of switches and faults, threads' counts are exact and no sample vanishes" {
	steps_passed beside-switches beside-faults beside-kevents
	holds '[.counters[] | select(.event == "instructions:u" and .comm == "callers" and .tid != .pid).count] |
		length == 3 and min > 4800000 and max / min < 1.005' beside-switches.out
	lowskid report --format json --sort comm beside-faults.data |
		holds '[(.rows[] | select(.comm == "known-loop").samples), .losses.samples] | add == 1'
	# perf samples the start of each fault, and not its end.
	lowskid dump beside-kevents.data >events
	lowskid report --format json beside-kevents.data >report.json
	holds '.losses.samples == 0' report.json
	near "$(jq ".losses.events + $(grep -c fault_entry events)" report.json)" "$(grep -c fault_exit events)" 20
}
