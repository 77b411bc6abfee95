#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A hybrid part: CPU 0 is a P core, and CPU 1 an E core.

RIG_CPU=${RIG_CPU:-adl}
bats_require_minimum_version 1.5.0
load ../../support/guest
load ../../support/topdown

guest_core() {
	local core=$1

	taskset -p -c "$2" $$ >/dev/null
	guest_buckets "$core"
	step "$core-known" lowskid stat --format json -e instructions:u,branches:u -- known-loop 1000000
	guest_topdown "$core-chase" --locate -- pointer-chase 8000000
	guest_topdown "$core-branch" --locate -- random-branches 10000000
}

guest_main() {
	guest_core "$RIG_CPU-p" 0
	guest_core "$RIG_CPU-e" 1
	step rotated lowskid stat --format json -e "$(printf 'cpu_core/r00c4,cmask=%d/u,' {1..40})$(
		printf 'cpu_atom/r00c4,cmask=%d/u,' {1..10})cpu_atom/r00c4/u" -- known-loop 20000000
	taskset -p -c 0,1 $$ >/dev/null
	if [[ $RIG_DRIVER == module ]]; then
		echo 2 >/sys/bus/event_source/devices/cpu_core/rdpmc
		step regions lowskid stat --regions --format json -- \
			sh -c 'taskset -c 0 engine 200; taskset -c 1 engine 200'
	fi
	step moving lowskid stat --format json -e instructions:u -- \
		rig-ctl span -o moving.json -- callers 1020 1
	# At a shorter period, the emulated interrupts take long enough to be throttled.
	step sampled lowskid record -o sampled.data -e instructions:upp -c 50021 -g -- callers 5100 1
}

setup_file() {
	guest_run guest_main --timeout 600 >&2
}

@test "a known loop's counts are exact on each kind of core, and the other has none" {
	steps_passed "$RIG_CPU-p-known" "$RIG_CPU-e-known"
	for core in P E; do
		holds "[.counters[] | select(.count > 0) | .core, .count] ==
			[\"$core\", 5000132, \"$core\", 3000016]" "$RIG_CPU-${core,}-known.out"
	done
}

@test "an E core's two sets share all the time, though a P core has four or five" {
	module_only 'perf rotates each CPU by itself'
	step_gave rotated 0
	holds '[.counters[] | select(.core == "E")] | all(.running_percent | number > 32) and
		(.[-1].count / 60000016 - 1 | fabs) < 0.25' rotated.out
}

@test "on each, every workload has its own bucket on top, within 2 points of perf" {
	buckets_hold "$RIG_CPU-p" P
	buckets_hold "$RIG_CPU-e" E
}

@test "--locate on the P core" {
	located_holds "$RIG_CPU-p-chase" Backend_Bound.Memory_Bound.DRAM_Bound pointer-chase chase_load
	if [[ $RIG_CPU == adl ]]; then
		located_holds adl-p-branch Bad_Speculation.Branch_Mispredicts random-branches random_branch
		return
	fi
	# Half go each way, so either kind can be on top.
	located_holds "$RIG_CPU-p-branch" "$(jq -r '.located.node | select(test("Mispredicts.Cond_"))' \
		"$RIG_CPU-p-branch.out")" random-branches random_branch
}

# A misprediction's 16 cycles are 14 of Branch_Mispredicts and 2 of Branch_Resteers.
@test "retire latencies split the mispredictions by their kind, in a run of their own" {
	[[ $RIG_CPU != adl ]] || skip 'Golden Cove has none'
	grep -F 'to sample the retire latencies' "$RIG_CPU-p-branch.err"
	holds '[.nodes[] | select(.core == "P") | { key: (.name | sub(".*[.]"; "")), value: .percent }] |
		from_entries | (.Branch_Mispredicts * 8 / 14) as $half |
		(.Cond_NT_Mispredicts - $half | fabs) < 4 and (.Cond_TK_Fwd_Mispredicts - $half | fabs) < 4 and
		(.Cond_TK_Bwd_Mispredicts | number) < 1 and (.Ret_Mispredicts | number) < 1' "$RIG_CPU-p-branch.out"
	run -1 grep -F 'retire latencies' "$RIG_CPU-p-chase.err"
}

@test "--locate on the E core goes as deep as its tree" {
	located_holds "$RIG_CPU-e-chase" Backend_Bound.Resource_Bound.Mem_Scheduler pointer-chase chase_load
	located_holds "$RIG_CPU-e-branch" Bad_Speculation.Branch_Mispredicts random-branches random_branch
}

# rig-ctl itself runs some 50,000 instructions outside its span. One move gone wrong is 400,000.
@test "a thread that migrates between the two is counted right on each" {
	step_gave moving 0
	holds '.cpus | map(.user_instructions) | min > 7e6' moving.json
	for core in P:0 E:1; do
		near "$(jq ".counters[] | select(.core == \"${core%:*}\").count" moving.out)" \
			"$(jq ".cpus[${core#*:}].user_instructions" moving.json)" 100000
	done
}

@test "and is sampled on each, with whole stacks" {
	step_gave sampled 0
	lowskid report --format json sampled.data | holds '.samples > 1600 and .stacks.whole == .samples'
	for cpu in 0 1; do
		lowskid report --format json -C $cpu -S leaf sampled.data | holds '.samples | . > 720 and . < 920'
	done
}

@test "stamps read their counters on each kind of core" {
	module_only 'stamps read counters only under the module'
	step_gave regions 0
	holds '[.counters[] | select(.stage == "reply" and .event == "instructions")] |
		map(.core) == ["P", "E"] and .[0].per_pass > 500 and (.[0].per_pass / .[1].per_pass - 1 | fabs) < 0.05' regions.out
}
