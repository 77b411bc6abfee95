#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Default stacks, on what servers do to theirs. The truth is the model's.

load ../support/guest
load ../support/whole-stacks
load ../support/unpacked

guest_main() {
	local case options=(--all-user -K none -c 10007) sparse=(-c 10007 -- servers CASE 40000 700)

	export SECRET=in-the-environment
	# A throttled thread loses its batches, and the interrupts of these CPUs are slower to emulate.
	[[ $RIG_CPU != [lp][nt]l ]] || sparse=(-c 30011 -- servers CASE 200000 700)
	((SLOWNESS == 1)) || sparse=(-c 60013 -- servers CASE 400000 700)
	for case in shallow deep thread; do
		guest_judged $case --all-user -K none "${sparse[@]/CASE/$case}"
	done
	for case in signal longjmp dive alternate; do
		guest_judged $case "${options[@]}" -- servers $case 40000 700
	done
	# With IBS under perf_event, a few stacks in a thousand are marked. It takes more to tell that from 1%.
	guest_judged throw "${options[@]}" -- servers throw 160000 700
	# Its copies are large, so half of its samples may be throttled away.
	guest_judged fiber "${options[@]}" -- servers fiber 80000 700
	guest_judged assembly "${options[@]}" -- servers assembly 20000 2
	guest_judged handler "${options[@]}" -- servers signal 4000 4
	# perf_event begins within the exec, where a sample has no user stack.
	guest_judged syscall -K none -c 10007 -- servers syscall 80000 2
	guest_follow
	servers attach 1000 >/tmp/ready &
	await test -s /tmp/ready
	guest_judged attach "${options[@]}" -p $! -- sleep 1
	kill $!
}

setup_file() {
	guest_run guest_main >&2
}

# NAME...: their stacks hold, and are batched where PEBS records have the LBRs. In runs this short,
# the batches only reach a few samples.
batched_stacks_hold() {
	local name

	for name; do
		stacks_hold "$name"
	done
	for name; do
		skip_if_slow_and_throttled "$name"
		case $RIG_DRIVER-$RIG_CPU in
		perf-* | *-skx | *-zen*) holds '.batched == 0' "$name.json" ;;
		*) holds '.batched > 0.3 * .samples' "$name.json" ;;
		esac
	done
}

@test "a shallow program's stacks are whole and true, and batched" {
	batched_stacks_hold shallow thread
}

@test "so are those that are 64 frames deep" {
	batched_stacks_hold deep
}

@test "and those of a program that was running before" {
	batched_stacks_hold attach
}

@test "and those of one that handles signals" {
	lowskid flame --no-inline --format folded handler.data | grep -E '^_start;.*;serve;.*raise;.*;handler;middle;leaf '
	batched_stacks_hold signal
}

@test "a throw, a longjmp or a dive leaves the one true stack in one piece" {
	for case in throw longjmp dive; do
		stacks_hold $case
		[ "$(lowskid flame --no-inline --format folded $case.data | grep -c '^_start;.*;serve;middle;leaf ')" -eq 1 ]
	done
}

@test "outer frames that alternate above 40 equal ones are told apart" {
	stacks_hold alternate
	skip_if_slow_and_throttled alternate
	near "$(lowskid flame --no-inline --format folded alternate.data |
		awk '/;left;/ { left += $NF } /;right;/ { right += $NF } END { print 100 * left / (left + right) }')" 50 3
}

@test "a fiber's stack has its own root" {
	stacks_hold fiber
	lowskid flame --no-inline --format folded fiber.data | grep -E '^[^;[]*;fiber;many;middle;leaf '
}

@test "assembly without an unwind table has its callers" {
	stacks_hold assembly
	lowskid flame --no-inline --format folded assembly.data | grep -E '^_start;.*;serve;untabled;middle;leaf '
}

@test "a sample in the kernel stands on its user stack" {
	lowskid report --format json syscall.data | holds '.kernel_samples > 0.2 * .samples'
	lowskid flame --no-inline --format folded syscall.data | grep -E ';enter_kernel;[a-zA-Z_]*getcwd;[a-z_]+ '
	batched_stacks_hold syscall
}

@test "the file has no byte of the stack" {
	unpacked shallow.data >contents
	grep -aF servers contents >/dev/null
	run grep -caF in-the-environment contents
	[ "$output" = 0 ]
}
