#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Samples that carry counters, from Lunar Lake on. CPU 0 is a P core, and CPU 1 an E core.

RIG_CPU=${RIG_CPU:-lnl}
RIG_KERNEL=${RIG_KERNEL:-newest}
load ../../support/guest

KNOWN=(divide:backend_bound guess:bad_speculation fetch:frontend_bound)

# KIND CPU PMU
guest_core() {
	local function

	taskset -p -c "$2" $$ >/dev/null
	for function in divide guess fetch; do
		perf stat -x ';' -e "$3/r003c/u,$3/r00c0/u,$3/r00c5/u" -o "$1-$function.perf" -- \
			three-buckets 100 $function
	done
	# A thread has to earn its batches when stacks are unwound, which takes a longer run.
	step "$1-user" rig-ctl span -o "$1-user.json" -- \
		lowskid record -o "$1-user.data" --all-user --call-graph lbr -c 20011 -- three-buckets 30
	step "$1-default" lowskid record -o "$1-default.data" -c 20011 -- three-buckets 30
	step "$1-named" lowskid record -o "$1-named.data" -c 20011 \
		-e '{cycles:pp,instructions,branch-misses}:uS' -- three-buckets 30
	# Emulated time is no measure of work, so multiplexed counts may be far off.
	step "$1-locate" lowskid topdown --all-user --no-multiplex --format json --locate -- \
		three-buckets 40 guess
}

guest_main() {
	guest_core P 0 cpu_core
	guest_core E 1 cpu_atom
}

setup_file() {
	guest_run guest_main --timeout 600 >&2
}

# KIND FUNCTION CODE: what perf counted for that function alone.
perf_count() {
	awk -F ';' -v code="$3" 'index($3, code) { print $1 }' "$1-$2.perf"
}

# KIND FUNCTION JSON: its IPC there is within 3% of perf's.
ipc_holds() {
	near "$(jq ".ipc * $(perf_count "$1" "$2" r003c) / $(perf_count "$1" "$2" r00c0)" "$3")" 1 0.03
}

# KIND RUN FUNCTION: leaves that function's figures in function.json.
function_read() {
	step_gave "$1-$2" 0
	lowskid report --format json "$1-$2.data" |
		jq ".functions[] | select(.core == \"$1\" and .symbol == \"$3\")" >function.json
}

top_bucket_is() {
	holds "{ frontend_bound, bad_speculation, backend_bound, retiring } | to_entries |
		all(.value | number) and max_by(.value).key == \"$1\"" function.json
}

@test "one run gives each function its own top bucket, and the IPC that perf counts for it alone" {
	for kind in P E; do
		for pair in "${KNOWN[@]}"; do
			function_read $kind user "${pair%:*}"
			top_bucket_is "${pair#*:}"
			ipc_holds $kind "${pair%:*}" function.json
		done
	done
}

@test "there are far fewer NMIs than samples, and the stacks are whole" {
	for kind in P E; do
		holds '.pebs_written > 2000 and (.nmis | number) < .pebs_written / 20' $kind-user.json
		lowskid report --format json $kind-user.data | holds '.stacks.whole > 0.99 * .samples'
	done
}

@test "the default capture, which unwinds and samples the kernel too, has the same top buckets" {
	for kind in P E; do
		for pair in "${KNOWN[@]}"; do
			function_read $kind default "${pair%:*}"
			top_bucket_is "${pair#*:}"
		done
	done
}

@test "a P core gives level 2" {
	function_read P user divide
	holds '.bottleneck == "Backend_Bound.Core_Bound"' function.json
	function_read P user guess
	holds '.bottleneck == "Bad_Speculation.Branch_Mispredicts"' function.json
}

@test "a group under :S gives each function its counts" {
	for kind in P E; do
		function_read $kind named guess
		ipc_holds $kind guess function.json
		near "$(jq ".counters[1].count / 30 * 100 / $(perf_count $kind guess r00c5)" function.json)" 1 0.03
		function_read $kind named divide
		holds '.counters[1] | .name == "branch-misses:u" and (.count | number) < 1000' function.json
	done
}

@test "--locate gives the same from the capture of its own event" {
	for kind in P E; do
		step_gave $kind-locate 0
		jq '.located.functions[0]' $kind-locate.out >function.json
		holds '.symbol == "guess"' function.json
		top_bucket_is bad_speculation
		ipc_holds $kind guess function.json
	done
}
