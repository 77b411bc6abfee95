#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# step-record samples every instruction, and itself fails if any stack shows a false caller.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../checkout

setup() {
	workloads=$CHECKOUT/build/workloads
	cd "$BATS_TEST_TMPDIR" || return
}

fold() {
	step-record "$1" lowskid.data "${@:2}"
	lowskid flame --no-inline --format folded >stacks
}

# The stacks that match have all 400 instructions of a loop.
has() {
	awk -v pattern="^$1 [0-9]+\$" '$0 ~ pattern { sum += $NF } END { exit sum < 400 }' stacks
}

@test "a recursion deeper than the LBRs is truncated, also on its way back" {
	fold lbr "$workloads/stacks-static" recursion 100
	has "_start;.*;main;case_recursion;$(printf 'descend;%.0s' {1..10})going_down;spin"
	has "\\\\[truncated];$(printf 'descend;%.0s' {1..31})at_bottom;spin"
	has '\\[truncated];descend;back_up;spin'
}

@test "calls that a longjmp abandoned are cut off" {
	for program in stacks-static stacks-lazy; do
		fold lbr "$workloads/$program" longjmp 100
		has '_start;.*;main;case_longjmp;abandoned_outer;abandoned_inner;before_leaving;spin'
		has '\\[stale];case_longjmp;after_landing;spin'
	done
}

@test "calls that an exception abandoned are cut off, also in a stripped program" {
	fold lbr "$workloads/names" 100
	has '\\[stale];main(.cold)?;market::recover'
	strip -o stripped "$workloads/names"
	fold lbr ./stripped 100
	has '\\[stale];stripped.0x[0-9a-f]+;stripped.0x[0-9a-f]+'
}

@test "a signal handler is not called by what it interrupted" {
	fold lbr "$workloads/stacks-static" signal 100
	has '\\[stale];handler;spin'
}

@test "functions that jumped on get their frames back, and nothing is stale" {
	fold lbr "$workloads/stacks-static" tail 100
	has '_start;.*;main;case_tail;jumps_first;jumps_second;jumped_to;spin'
	has '_start;.*;main;case_tail;jumps_through;jumped_to;spin'
	lowskid report --format json | jq_true '.stacks.whole == .samples'
}

@test "stacks are whole through the loader, the PLT and a library's callback" {
	fold lbr "$workloads/stacks" library 100
	has '_start;.*;main;case_library;qsort;.*;compare;spin'
	lowskid report --format json | jq_true '.stacks.whole > 0.999 * .samples'
	lowskid report --children --format json |
		jq_true '.rows[] | select(.symbol == "qsort@plt") | .inclusive_samples == 1'
}

@test "frame pointers give back the caller of a leaf that keeps none" {
	fold fp "$workloads/stacks-fp" tail 100
	has '.*;main;case_tail;jumps_first;jumps_second;jumped_to;spin'
	lowskid report | grep 'frame pointers cost one interrupt per sample'
}

@test "a cut stack is stitched and counted, but only where the code has one way there" {
	fold lbr "$workloads/stacks-static" stitch 100
	has '_start;.*;main;case_stitch;called_once;spin'
	has '\\[truncated];(second_way;)?called_twice;spin'
	run -1 grep -E 'main;.*called_twice;spin' stacks
	lowskid report --format json | holds '.stacks.mended >= 400'
	lowskid report | grep '^Stitched'
}

@test "DWARF stacks are whole where the LBRs' are not" {
	fold dwarf "$workloads/stacks-static" recursion 100
	has "_start;.*;main;case_recursion;$(printf 'descend;%.0s' {1..40})at_bottom;spin"
	has "_start;.*;main;case_recursion;$(printf 'descend;%.0s' {1..10})back_up;spin"
	fold dwarf "$workloads/stacks-static" longjmp 100
	has '_start;.*;main;case_longjmp;after_landing;spin'
	fold dwarf "$workloads/stacks-static" signal 100
	has '_start;.*;main;case_signal;raise;.*;handler;spin'
}

@test "DWARF stacks go through the loader, the PLT and a library's callback" {
	fold dwarf "$workloads/stacks-lazy" library 100
	has '_start;.*;main;case_library;qsort;.*;compare;spin'
	lowskid report --format json | holds '.stacks.whole > 0.999 * .samples'
}

@test "inclusive counts take a recursion once, and callers split their callee" {
	fold lbr "$workloads/stacks-static" recursion 100
	expected=$(awk '/;descend[; ]/ { sum += $NF } END { print sum }' stacks)
	lowskid report --children --format json |
		jq_true --argjson n "$expected" '.rows[] | select(.symbol == "descend") | .inclusive_samples == $n'
	lowskid report --callers spin --format json | jq_true '
		[.rows[] | select(.percent | . > 33 and . < 34) | .symbol] | sort ==
		["at_bottom", "back_up", "going_down"]'
}
