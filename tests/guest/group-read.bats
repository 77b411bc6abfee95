#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A group under :S where PEBS records cannot hold it, so that each sample's interrupt reads it.

load ../support/guest

FUNCTIONS=(divide guess fetch)

# NAME EVENTS [OPTION]...
guest_record() {
	step "$1" lowskid record -o "$1.data" -e "$2" "${@:3}" -- taskset -c 0 three-buckets 30
}

guest_main() {
	local function members=instructions,branch-misses

	for function in divide guess fetch; do
		perf stat -x ';' -e cycles:u,instructions:u,branch-misses:u -o "$function.perf" -- \
			three-buckets 30 $function
	done
	guest_record plain "{cycles,$members}:uS" -c 20011
	guest_record precise "{cycles:pp,$members}:uS" -c 20011
	# A copy of the stack at the others' rate would be throttled, which leaves counts out.
	guest_record stacks "{cycles,$members}:uS" -c 40009 -g -m 64M
	guest_record timer "{cpu-clock,cycles,$members}:uS" -c 50000
	guest_record beside "{cycles,$members}:uS,branches/period=30011/u" -c 20011
	guest_record metrics '{cycles,slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}:uS' -c 20011
	# Two tasks share CPU 0, and only one of them mispredicts.
	step shared lowskid record -o shared.data -a -C 0 -c 20011 -e "{cycles,$members}:uS" -- \
		taskset -c 0 sh -c 'three-buckets 60 divide & three-buckets 60 guess; wait'
}

setup_file() {
	guest_run guest_main >&2
}

# FUNCTION EVENT: what perf counted for that function alone.
perf_count() {
	awk -F ';' -v name="$2:u" '$3 == name { print $1 }' "$1.perf"
}

# RUN FUNCTION: leaves that function's figures in function.json.
function_read() {
	step_gave "$1" 0
	lowskid report --counters --format json "$1.data" |
		jq ".functions[] | select(.symbol == \"$2\")" >function.json
}

count_of() {
	jq ".counters[] | select(.name == \"$1:u\").count" function.json
}

# FUNCTION [TOLERANCE]: in function.json, its IPC is within 4% of perf's.
ipc_holds() {
	near "$(jq ".ipc * $(perf_count "$1" cycles) / $(perf_count "$1" instructions)" function.json)" \
		1 "${2:-0.04}"
}

# RUN
counts_hold() {
	local function

	step_gave "$1" 0
	skip_if_slow_and_throttled "$1"
	for function in "${FUNCTIONS[@]}"; do
		function_read "$1" "$function"
		ipc_holds "$function"
		near "$(jq -n "$(count_of instructions) / $(perf_count "$function" instructions)")" 1 0.04
	done
	function_read "$1" guess
	near "$(jq -n "$(count_of branch-misses) / $(perf_count guess branch-misses)")" 1 0.04
}

@test "each function has the IPC and the counts that perf counts for it alone" {
	counts_hold plain
}

@test "so it has with unwound stacks, and beside another sampled event" {
	counts_hold stacks
	counts_hold beside
	lowskid report --format json stacks.data | holds '.stacks.whole > 0.99 * .samples'
}

@test "a precise event can lead the group, but not IBS" {
	if [[ $RIG_CPU == zen* ]]; then
		step_gave precise 1
		grep -q "IBS cannot lead" precise.err
	else
		counts_hold precise
	fi
}

# The emulator's timer can be late by a whole call of a function, so only ratios hold here, and
# those less closely: such a sample has some of another function's counts.
@test "the timer can lead it" {
	step_gave timer 0
	fast_kernel_only 'an interrupt takes longer than the period'
	for function in "${FUNCTIONS[@]}"; do
		function_read timer "$function"
		ipc_holds "$function" 0.1
	done
}

@test "with the Top-Down metrics in the group, each function has its top bucket" {
	[[ $RIG_CPU != zen* && $RIG_CPU != skx ]] || skip "this CPU has no Top-Down metrics"
	step_gave metrics 0
	for pair in divide:be-bound guess:bad-spec fetch:fe-bound; do
		function_read metrics "${pair%:*}"
		holds "[.counters[] | select(.name | startswith(\"topdown\"))] |
			length == 4 and max_by(.count).name == \"topdown-${pair#*:}:u\"" function.json
	done
}

@test "on a whole CPU, no task is given the counts of another that ran in between" {
	function_read shared divide
	[ "$(count_of branch-misses)" -lt 1000 ]
	skip_if_slow_and_throttled shared
	function_read shared guess
	near "$(jq -n "$(count_of branch-misses) / 2 / $(perf_count guess branch-misses)")" 1 0.04
}
