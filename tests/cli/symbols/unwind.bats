#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Stacks that are unwound while recording, on this machine, and what the files then hold.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unpacked
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare servers callers
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
	export SECRET=kept-in-the-environment
	# shellcheck disable=SC2016 # The secret must not be among the arguments.
	SECRETIVE=(sh -c 'exec env -i SECRET=$SECRET "$(command -v callers)" 100000')
}

# CASE STACK: 99% of its stacks are whole, and some are this one.
case_has() {
	lowskid record -N -o "$1.data" -- servers "$1" 2000000 50
	lowskid report --format json "$1.data" |
		holds '.samples > 100 and .stacks.method == "unwind" and .stacks.whole >= 0.99 * .samples'
	lowskid flame --no-inline --format folded "$1.data" | grep -E "^$2 [0-9]+\$"
}

@test "stacks are whole at any depth, and after a throw, a longjmp or a dive" {
	case_has deep "_start;.*;main;$(printf 'descend;%.0s' {1..64})shallow;serve;middle;leaf"
	for case in throw longjmp dive; do
		case_has $case '_start;.*;main;serve;middle;leaf'
	done
}

@test "they go through a signal, a fiber's root, a thread's, and assembly without a table" {
	case_has signal '_start;.*;serve;.*raise;.*;handler;middle;leaf'
	case_has fiber '[^;[]*;fiber;many;middle;leaf'
	case_has thread '[^;[]*;.*;shallow;serve;middle;leaf'
	case_has assembly '_start;.*;serve;untabled;middle;leaf'
	lowskid flame --no-inline --format folded assembly.data | grep -E '^_start;.*;serve;untabled [0-9]+$'
}

@test "a program that is replaced by an exec keeps its own stacks" {
	lowskid record -N -- sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; exec callers 30000'
	lowskid report --format json --comms sh | holds '.samples > 50 and .stacks.whole >= 0.97 * .samples'
}

@test "a program that is overwritten after it ran does not end the recording" {
	as_user cp "$SHARED/bin/servers" first
	lowskid record -N -- sh -c './first shallow 2000000; sleep 0.7; cp first saved; : >first
		sleep 0.1; cp saved first; ./first throw 300000 1; : >first'
	lowskid report --format json | holds '.samples > 100 and .damage == null'
}

# FILE: how often its contents have the secret.
secrets() {
	unpacked "$1" >contents
	grep -aqF callers contents
	grep -acF "$SECRET" contents || :
}

@test "only --call-graph dwarf stores the stack, and a bundle has its addresses alone" {
	lowskid record -o default.data -- "${SECRETIVE[@]}"
	[ "$(secrets default.data)" = 0 ]
	lowskid record -o dwarf.data --call-graph dwarf,32K -- "${SECRETIVE[@]}"
	[ "$(secrets dwarf.data)" -gt 0 ]
	lowskid flame --format folded dwarf.data >before
	grep -F ';caller_heavy;leaf ' before
	for option in --keep-private --symfs=/; do
		rm -rf sent
		lowskid bundle $option -o sent dwarf.data
		[ "$(secrets sent/lowskid.data)" = 0 ]
		lowskid flame --format folded sent/lowskid.data | diff before -
	done
}

@test "so has a bundle of perf.data, which perf still reads" {
	as_user perf record -q -N --no-bpf-event -e cpu-clock:u -F 999 --call-graph dwarf,32768 \
		--user-callchains -m 256 -- "${SECRETIVE[@]}"
	grep -aqF "$SECRET" perf.data
	lowskid flame --format folded perf.data >before
	lowskid bundle -o sent perf.data
	run -1 grep -aqF "$SECRET" sent/perf.data
	lowskid flame --format folded sent/perf.data | diff before -
	(($(as_user perf script -i sent/perf.data -F ip,sym | grep -c caller_heavy) > 20))
}

@test "a report that lacks the kernel says how much time that leaves out" {
	lowskid record -N --all-user -- dd if=/dev/zero of=/dev/null bs=1M count=20000 status=none
	lowskid report --format json | holds '.kernel_samples == 0 and .unsampled_kernel_percent > 80'
	lowskid report | grep -E '^Modes +only user mode was sampled, which leaves out [0-9.]+ s in the kernel'
	lowskid record -N --all-user -- callers 200000
	lowskid report --format json | holds '(.unsampled_kernel_percent | number) < 20'
}

@test "--all-user narrows a named event, and refuses one that it would leave empty" {
	run -0 lowskid record -N --all-user -e cpu-clock:uk -- true
	lowskid dump --header | holds '.events[0] | .user and (.kernel | not)'
	run -2 lowskid record --all-user -e cpu-clock:k -- true
	[[ $output == *'cpu-clock:k has nothing to sample under --all-user'* ]]
}
