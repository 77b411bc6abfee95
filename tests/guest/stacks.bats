#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Stacks as they are captured. One boot records every case, and the host reads the files.

load ../support/guest

# Without XSAVES for the LBRs, which QEMU lacks, Linux restores entries from an earlier and deeper save.
# So under perf_event the workload is kept from being preempted.
guest_record() {
	local policy=()

	[[ $RIG_DRIVER == module || $1 != @(recursion|skidding) ]] || policy=(chrt -f 1)
	"${policy[@]}" lowskid record -c 100003 --call-graph lbr -o "$1.data" -e "${@:2}"
}

guest_main() {
	local case work=2500000

	set -e
	for case in recursion longjmp signal tail fork thread; do
		guest_record $case instructions:uppp -- stacks $case $work
	done
	guest_record exit instructions:uppp -- taskset -c 0 stacks exit $work
	guest_record exit-default instructions:uppp --call-graph unwind -- taskset -c 0 stacks exit $work
	guest_record skidding instructions:u -- stacks recursion $work
	guest_record unbatched instructions:uppp --kernel-stacks -- stacks library $work
	guest_record fp instructions:uppp --call-graph fp -- stacks-fp recursion $work
	guest_record dwarf instructions:uppp --call-graph dwarf -- stacks recursion $work

	stacks attach 1000 >ready &
	await test -s ready
	guest_record attach instructions:uppp -c 10007 -p $! -- sleep 1
}

setup_file() {
	guest_run guest_main
}

# CASE STACK: nearly all of a spin's 100 samples have this stack.
has() {
	lowskid flame --no-inline --format folded "$1.data" | tee /dev/stderr |
		pattern="^$2 [0-9]+\$" awk '$0 ~ ENVIRON["pattern"] { sum += $NF } END { exit sum < 95 }'
}

descents() {
	printf 'descend;%.0s' $(seq "$1")
}

@test "after a recursion to depth 40, depth 10 is truncated" {
	has recursion "_start;.*;main;case_recursion;$(descents 10)going_down;spin"
	has recursion "\[truncated];$(descents 31)at_bottom;spin"
	has recursion '\[truncated];descend;back_up;spin'
	lowskid report --format json recursion.data |
		holds '.emulated and (.stacks.truncated / .samples | . > 0.6 and . < 0.7)'
}

@test "an interrupt's samples have the same stacks" {
	has skidding "_start;.*;main;case_recursion;$(descents 10)going_down;spin"
	has skidding '\[truncated];descend;back_up;spin'
	has unbatched '_start;.*;main;case_library;qsort;.*;compare;spin'
}

@test "frame pointers and DWARF reach past the LBRs' depth" {
	has dwarf "_start;.*;main;case_recursion;$(descents 40)at_bottom;spin"
	has dwarf "_start;.*;main;case_recursion;$(descents 10)back_up;spin"
	has fp ".*;main;case_recursion;$(descents 40)at_bottom;spin"
	has fp ".*;main;case_recursion;$(descents 10)back_up;spin"
}

@test "after a longjmp the abandoned calls are not shown" {
	has longjmp '_start;.*;case_longjmp;abandoned_outer;abandoned_inner;before_leaving;spin'
	has longjmp '\[stale];case_longjmp;after_landing;spin'
}

@test "a signal handler has no false caller" {
	has signal '\[stale];handler;spin'
}

@test "tail callers are in the stack" {
	has tail '_start;.*;main;case_tail;jumps_first;jumps_second;jumped_to;spin'
	has tail '_start;.*;main;case_tail;jumps_through;jumped_to;spin'
}

@test "a child has its parent's calls, and a new thread none of them" {
	has fork '_start;.*;main;case_fork;in_parent;spin'
	case $RIG_DRIVER in
	module) has fork '_start;.*;main;case_fork;in_child;spin' ;;
	perf) has fork '\[truncated];case_fork;in_child;spin' ;;
	esac
	has thread '[^[][^;]*;[^;]*;thread_main;in_thread;spin'
}

@test "the calls of a thread that has exited are never shown as another's" {
	local whole='_start;.*;main;case_exit;after_exit;spin'

	has exit-default "$whole"
	# Linux's perf can leave them in the LBRs of the thread that runs next.
	case $RIG_DRIVER in
	module) has exit "$whole" ;;
	perf) has exit "($whole|\[(stale|truncated)];case_exit;after_exit;spin)" ;;
	esac
}

@test "calls from before an attach are missing, and the stack says so" {
	has attach '\[truncated];case_attach;after_attach;spin'
	lowskid report --format json attach.data | holds '.stacks.whole == 0'
}
