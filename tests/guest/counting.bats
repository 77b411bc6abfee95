#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# stat and topdown, beside stock perf.

load ../support/guest
load ../support/topdown

guest_stat() {
	step "$1" lowskid stat --format json "${@:2}"
}

guest_main() {
	local known=instructions:u,branches:u
	local loads=r01d1:u,r02d1:u,r04d1:u,r08d1:u,r10d1:u,r20d1:u,r81d0:u,instructions:u

	guest_stat known -e $known -- known-loop 1000000
	perf stat -x ';' -o known.perf -e $known -- known-loop 1000000
	guest_stat pinned -A -e $known -- taskset -c 1 known-loop 1000000
	guest_stat repeated -r 3 -e $known -- known-loop 1000
	guest_stat intervals -I 20 -e $known -- known-loop 3000000
	guest_stat children -e $known -- sh -c 'known-loop 2000000 & known-loop 2000000; wait'
	guest_stat threads --per-thread -I 20 -e $known -- \
		sh -c 'known-loop 1000000 & known-loop 3000000 & wait'
	guest_stat thread --per-thread -e $known -- known-loop 1000000
	# From memory, on one CPU and never preempted, an exec has no context switch.
	cp "$(command -v known-loop)" /tmp
	step unswitched chrt -f 1 taskset -c 1 lowskid stat --format json --per-thread -e $known \
		-- /tmp/known-loop 1000000
	guest_stat workers --per-thread -e $loads -- callers 300 3
	step failing lowskid stat -o failing.txt -e $known -- sh -c 'echo hello; exit 7'
	step typo lowskid stat -e mem_load_retired.l3_mis -- touch typo.ran

	guest_stat multiplexed -e $loads -- pointer-chase 10000000
	# Each of the model's CPUs has its own L3, so a task that moves may find lines that it left.
	guest_stat reruns --no-multiplex -e $loads -- taskset -c 1 pointer-chase 1000000

	guest_buckets "$RIG_CPU"

	guest_topdown chase --locate -- pointer-chase 8000000
	guest_topdown branch --locate -- random-branches 10000000
	guest_topdown steady -l3 --no-multiplex -- division-chain 300000
	guest_topdown phases -I 50 -- sh -c 'random-branches 5000000; division-chain 10000000'
	guest_topdown long --per-function -F 500 -- two-phases 1 4000000
	guest_topdown short --per-function -F 500 -- two-phases 6000 500
	guest_topdown hidden --hide phase_divide -F 500 -- two-phases 1 4000000
	guest_topdown faulty -l2 -o faulty.json -- two-faults 3000000 16384
	guest_topdown mended -l2 -o mended.json -- two-faults 3000000 4
}

setup_file() {
	guest_run guest_main
}

@test "a known loop's instructions and branches are exact, and equal perf's" {
	step_gave known 0
	holds '.emulated and [.counters[] | .count, .running_percent] == [5000132, 100, 3000016, 100]' known.out
	[ "$(awk -F ';' '/:u/ { printf "%s ", $1 }' known.perf)" = '5000132 3000016 ' ]
}

@test "counts by CPU, by run and by interval add up" {
	steps_passed pinned repeated intervals children
	# CPU 0 has no count if the task was never there.
	holds '[.counters[] | select(.event == "branches:u")] | length == 2 and
		(.[0].count // 0) < 100000 and .[1].count >= 3000016' pinned.out
	holds '.runs == 3 and (.counters[0] | .count == 5132 and .spread_percent == 0)' repeated.out
	holds '[.intervals[] | select(.event == "instructions:u").count] |
		length > 2 and add == 15000132' intervals.out
	holds '.counters[0].count - 20000264 | . > 0 and . < 2000000' children.out
}

@test "counts by thread are exact, and follow threads that migrate while counters are multiplexed" {
	steps_passed thread unswitched threads workers
	holds '[.counters[] | .comm, .count] == ["known-loop", 5000132, "known-loop", 3000016]' thread.out
	holds '[.counters[].count] == [5000132, 3000016]' unswitched.out
	# Before its exec, each child has run a little of the shell.
	holds '[.counters[] | select(.event == "branches:u" and .comm == "known-loop").count] |
		map(. / 10000 | floor) == [300, 900]' threads.out
	holds 'def by_thread: group_by([.tid, .event]) | map(map(.count) | add);
		(.intervals | by_thread) == (.counters | by_thread)' threads.out
	holds '[.counters[] | select(.event == "instructions:u" and .tid != .pid).count] |
		length == 3 and min > 4800000 and max / min < 1.005' workers.out
}

@test "the command's status and output pass through, apart from the results" {
	step_gave failing 7
	[ "$(<failing.out)" = hello ]
	grep '^instructions:u' failing.txt
	grep Emulated failing.txt
}

@test "a misspelt event is refused before the command runs" {
	step_gave typo 2
	grep 'did you mean MEM_LOAD_RETIRED.L3_MISS' typo.err
	[ ! -e typo.ran ]
}

@test "multiplexed counters are scaled, and reruns need no scaling" {
	steps_passed multiplexed reruns
	holds '.counters[5] | .running_percent > 30 and .running_percent < 70 and
		(.count / 10000000 - 1 | fabs) < 0.15 and (.raw_count | number) < .count' multiplexed.out
	# Linux rotates the events on fixed counters too.
	[ "$RIG_DRIVER" = perf ] || holds '.counters[7].running_percent == 100' multiplexed.out
	holds 'all(.counters[]; .running_percent == 100) and
		all(.counters[4, 5]; (.count / 1000000 - 1 | fabs) < 0.01)' reruns.out
}

@test "each workload has its own bucket on top, within 2 points of perf" {
	buckets_hold "$RIG_CPU"
}

# bats test_tags=icx
@test "importing perf's counts gives perf's percentages" {
	lowskid topdown --import icx-random-branches.perf --cpu icx --format json >imported.json
	for bucket in Frontend_Bound Bad_Speculation Backend_Bound Retiring; do
		near "$(bucket_of imported.json $bucket)" "$(perf_bucket_of icx-random-branches.perf $bucket)" 0.1
	done
}

@test "--locate takes a pointer chase to DRAM_Bound and its load" {
	located_holds chase Backend_Bound.Memory_Bound.DRAM_Bound pointer-chase chase_load
	holds '.nodes[] | select(.name | endswith("DRAM_Bound")) | (.measured_percent | number) < 50' chase.out
	# Level 1 is not multiplexed where it has a register of its own.
	[ "$RIG_CPU" = skx ] || holds '.nodes[0].measured_percent > 70' chase.out
}

@test "--locate takes a random branch to Branch_Mispredicts and its branch" {
	located_holds branch Bad_Speculation.Branch_Mispredicts random-branches random_branch
}

@test "--no-multiplex measures every node for a whole run" {
	step_gave steady 0
	holds '.cores[0].bottleneck == "Backend_Bound.Core_Bound.Divider" and (.nodes | length) >= 37 and
		all(.nodes[]; .measured_percent == 100)' steady.out
}

@test "intervals show the phases" {
	step_gave phases 0
	holds '[.intervals[] | select(.bottleneck).name] |
		index("Bad_Speculation") and rindex("Backend_Bound") > index("Bad_Speculation")' phases.out
}

@test "diff shows the bottleneck move from memory to speculation" {
	steps_passed faulty mended
	lowskid diff --format json faulty.json mended.json | holds '.emulated and (.cores[0] |
		.before_bottleneck == "Backend_Bound.Memory_Bound" and
		.after_bottleneck == "Bad_Speculation.Branch_Mispredicts") and
		(.nodes[] | select(.name == "Backend_Bound.Memory_Bound") | (.slots_change_percent | number) < -80)'
}

@test "functions that run for long get their own buckets" {
	step_gave long 0
	holds '[.functions[] | select(.percent > 50 and .doubt == null) | [.symbol, .name]] | sort ==
		[["phase_branch", "Bad_Speculation"], ["phase_divide", "Backend_Bound"]]' long.out
}

@test "functions that alternate within an interval are marked as uncertain" {
	step_gave short 0
	holds '[.functions[] | select(.symbol | startswith("phase_")) | .doubt] |
		length == 8 and unique == ["mixed with other code"]' short.out
}

@test "--hide leaves a function out of the buckets" {
	step_gave hidden 0
	holds '.hidden_percent > 5' hidden.out
	holds '.cores[0].bottleneck == "Backend_Bound"' long.out
	holds '.cores[0].bottleneck == "Bad_Speculation"' hidden.out
}
