#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Periods that end on an NMI's way out of the kernel, or just after it, so that each NMI brings on the
# next. Unless the throttle ends that, the kernel reports a soft lockup, which fails the whole run.

load ../support/guest

# guest_storms NAME EVENT PERIOD...: a hybrid CPU's cores differ in when they unmask the interrupt.
guest_storms() {
	local name=$1 event=$2 period cpu
	shift 2
	for period; do
		for cpu in 0 1; do
			step "$name-$period-$cpu" taskset -c $cpu lowskid record -K none -o /tmp/storm.data \
				-e "$event" -c "$period" --call-graph unwind -- known-loop 20000
		done
	done
}

guest_main() {
	kallsyms-trim

	# A sample with no stack has the shortest handler, and so the least time to charge.
	for cpu in 0 1; do
		step plain-$cpu taskset -c $cpu \
			lowskid record -K none -o /tmp/storm.data -e instructions -c 100 -- known-loop 20000
	done
	guest_storms stacks instructions 200 1000
	if [[ $RIG_CPU == zen* ]]; then
		guest_storms precise ibs-ops:u 144 400
	else
		guest_storms precise instructions:pp 128 400
	fi
}

setup_file() {
	guest_run guest_main --timeout $((120 * SLOWNESS)) >&2
}

# storms_ended NAME
storms_ended() {
	local status

	for status in "$1"-*.status; do
		step_gave "${status%.status}" 0
		grep -F 'sampling was throttled at the interrupt limit' "${status%.status}.err"
	done
}

@test "a storm of overflows is throttled" {
	storms_ended plain
}

@test "so is one of samples with stacks" {
	storms_ended stacks
}

@test "so is one of precise samples" {
	storms_ended precise
}
