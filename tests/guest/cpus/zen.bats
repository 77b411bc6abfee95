#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The same commands on AMD. Zen 3 has no global control, Top-Down events or branch records.
# bats file_tags=zen4,zen5,zen6

load ../../support/guest
load ../../support/topdown

guest_has_samples() {
	(($(stat -c %s "$1" 2>/dev/null || echo 0) > 12000))
}

guest_kill() {
	local branches=()

	[[ $RIG_CPU == zen3 ]] || branches=(-b)
	rig-ctl msrs >idle.before
	lowskid record -a -o /tmp/killed.data -e ibs-ops:u,ibs-fetches:u,branches:u -c 20000 \
		"${branches[@]}" -- callers 100000000 2 >/dev/null 2>&1 &
	await guest_has_samples /tmp/killed.data
	rig-ctl msrs >idle.during
	kill -KILL $!
	wait $!
	pkill -x callers
	await rmmod lowskid
	rig-ctl msrs >idle.after
	step perf-after perf record -q -N -B --no-bpf-event -o after.perf -e instructions:u -c 10007 -- \
		known-loop 100000
}

# perf's IBS events take no reservation. Each tool here runs the other as its command.
guest_beside_perf() {
	local ibs=(perf record -q -N -B --no-bpf-event -a -e ibs_op/cnt_ctl=1/ -c 40000)

	step perf-first "${ibs[@]}" -o /tmp/first.perf -- \
		lowskid record --driver module -o /tmp/first.data -e ibs-ops:u -- touch ran
	mkfifo /tmp/go
	step perf-during lowskid record -o during.data -e ibs-ops:u -c 16000 -- \
		sh -c 'touch /tmp/waiting; read _ </tmp/go; known-loop 1000000' &
	await test -e /tmp/waiting
	"${ibs[@]}" -o /tmp/during.perf -- \
		sh -c "echo >/tmp/go; while kill -0 $! 2>/dev/null; do sleep 0.1; done; sleep 0.1; known-loop 1000000"
	cp /tmp/during.perf .
}

guest_late() {
	rig-ctl set pmi-delay=3000
	# Linux's own driver would call these unknown.
	[[ $RIG_DRIVER == perf ]] || rig-ctl set nmi-empty=2 nmi-late=30000
	step late lowskid record -o late.data -e branches:u,ibs-ops:u -c 40000 -- known-loop 1000000
	for run in 1 2 3 4 5; do
		step "brief$run" lowskid record -o /tmp/brief.data -e branches,ibs-ops -c 40000 -- callers 30 3
	done
	rig-ctl set pmi-delay=0 nmi-empty=0 nmi-late=0
}

guest_since_zen4() {
	local workload

	for workload in pointer-chase:1000000 random-branches:2000000 straight-line:200 \
		division-chain:1000000; do
		guest_topdown "${workload%:*}" -- "${workload%:*}" "${workload#*:}"
	done
	guest_topdown chase --locate -- pointer-chase 8000000
	guest_topdown branch --locate -- random-branches 10000000
	step edges lowskid record -o edges.data -b -e ex_ret_brn_tkn:u -c 10007 -- known-loop 1000000

	rig-ctl set hitm=1
	step hitm lowskid record -o hitm.data --mem -c 4000 -- handover 100
	rig-ctl set hitm=0
	for latency in 100 128 256; do
		step slow$latency rig-ctl span -o slow$latency.json -- lowskid record -o slow$latency.data \
			-e mem-loads/ldlat=$latency/u -c 2000 -- pointer-chase 400000
	done

	[[ $RIG_DRIVER == module ]] || return 0
	echo 2 >/sys/bus/event_source/devices/cpu/rdpmc
	rig-ctl set miss-ns=10000
	# More tags would often be throttled, which stops the counters. 32 cold books have about 8 samples.
	step book lowskid record --quiet-cores 1 --stamp-counters -e ibs-dram-loads:u -c 4000 \
		-o book.data -- "$CHECKOUT/build/examples/orderbook" -c 1,1 -t book.csv -n 960 -e 6 -d 20000
	rig-ctl set miss-ns=0
}

guest_main() {
	step known lowskid stat --format json -e instructions:u,branches:u -- known-loop 1000000
	step flops lowskid stat --format json -e fp_ret_sse_avx_ops.all:u,instructions:u -- kernels dot 1
	step overflow lowskid record -o overflow.data -e branches:u -c 10007 -- known-loop 1000000
	step default lowskid record -o default.data -- callers 10000
	step loads lowskid record -o loads.data -e ibs-dram-loads:u -c 2003 -- pointer-chase 400000
	step fetches lowskid record -o fetches.data -e ibs-fetches:u -c 16000 -- known-loop 1000000
	step fetches-again lowskid record -o /tmp/fetches.data -e ibs-fetches:u -c 16000 -- known-loop 100000
	step mem lowskid record -o mem.data --mem -c 2000 -- pointer-chase 400000
	step starved rig-ctl span -o starved.json -- \
		lowskid record -o starved.data -e ibs-ops:u -c 4000 -m 64K -- \
		sh -c 'kill -STOP $PPID; callers 1000 2; kill -CONT $PPID; callers 100'
	step no-precise lowskid record -e branch-misses:pp -- touch ran
	step no-stacks lowskid record --call-graph lbr -- touch ran
	XDG_CACHE_HOME=/tmp step dot lowskid roofline --format json -- kernels dot 20
	XDG_CACHE_HOME=/tmp step dot64 lowskid roofline --format json -- kernels dot64 1500 65536
	step topdown lowskid topdown -- true
	step selftest lowskid selftest
	rig-ctl set ibs-ip-error=-3
	step broken lowskid selftest -C 0 ibs
	rig-ctl set ibs-ip-error=0
	step doctor lowskid doctor
	guest_late
	[[ $RIG_CPU == zen3 ]] || guest_since_zen4
	[[ $RIG_DRIVER == module ]] || return 0
	guest_kill
	guest_beside_perf
}

setup_file() {
	guest_run guest_main --timeout 900 >&2
}

# bats test_tags=zen3
@test "counts are exact, and a counter interrupts once a period" {
	step_gave known 0
	holds '[.counters[].count] == [5000132, 3000016]' known.out
	step_gave flops 0
	near "$(jq '.counters[0].count' flops.out)" 2097152 1000
	steps_passed dot dot64
	near "$(jq '.points[0] | .flops / .dram_bytes' dot.out)" 0.25 0.025
	holds '.points[0].bits == 32' dot.out
	holds '.points[0] | .bits == 64 and (.flops / .l2_bytes / 0.125 - 1 | fabs) < 0.25' dot64.out
	step_gave overflow 0
	near "$(lowskid report --format json overflow.data | jq .samples)" 299 1
}

# bats test_tags=zen3
@test "with no options it takes IBS and whole stacks, without frame pointers" {
	step_gave default 0
	grep -E "running as: lowskid record --driver $RIG_DRIVER -e cycles:ppp -c [0-9]+ --call-graph unwind" default.err
	lowskid report --format json default.data | holds '.rows[0].symbol == "leaf" and .precise == .samples'
	lowskid flame --no-inline --format folded default.data | grep ';caller_heavy;leaf '
}

# bats test_tags=zen3
@test "every slow load of the chase is the one that chases, and mem has its level and latency" {
	local load
	load=$(nm "$CHECKOUT/build/workloads/pointer-chase" | awk '$3 == "chase_load" { print $1 }')
	step_gave loads 0
	grep -F 'IBS takes multiples of 16' loads.err
	lowskid dump --only sample --format json loads.data | jq -s 'map(select(.symbol == "chase"))' |
		holds "length > 120 and all(.precise and .level == \"DRAM\" and .latency == 200 and
			(.ip | endswith(\"${load: -3}\")))"
	lowskid dump --only sample --format json fetches.data | jq -s . |
		holds 'length > 150 and all(.dso == "known-loop" and .ibs_complete == 1)'
	steps_passed fetches-again mem
	lowskid mem mem.data | grep -E 'DRAM'
	lowskid dump --only sample --format json mem.data | jq -s . | holds 'any(.store) and any(.store == false)'
}

# bats test_tags=zen3
@test "with a starved reader, stored plus lost is what the model tagged" {
	module_only 'perf also tags what it does not follow'
	step_gave starved 0
	lowskid report --format json starved.data |
		holds ".samples > 0 and .lost > 100 and .samples + .lost == $(jq .ibs_user_tags starved.json)"
}

# bats test_tags=zen3
@test "what AMD lacks is refused, with what to do instead" {
	step_gave no-precise 1
	grep -F -- '-e ibs-mispredicts' no-precise.err
	step_gave no-stacks 1
	grep -F 'AMD has no LBR call stacks' no-stacks.err
	[ ! -e ran ]
	[[ $RIG_CPU != zen3 ]] || grep -F 'ibs-slow-loads' topdown.err
}

# An NMI that nobody claims ends the rig's run.
# bats test_tags=zen3
@test "late and empty NMIs are claimed, and cost no samples" {
	steps_passed late brief{1..5}
	lowskid dump --only sample --format json late.data | jq -s . |
		holds 'map(select(.event == "branches:u")) | length | . >= 72 and . <= 75'
}

# bats test_tags=zen3
@test "selftest passes, fails on a broken IBS, and doctor knows the CPU" {
	step_gave selftest 0
	grep -E '^pass +ibs' selftest.out
	step_gave broken 1
	step_gave doctor 0
	grep -F "Zen ${RIG_CPU#zen}, version" doctor.out
}

# bats test_tags=zen3
@test "after kill -9 every MSR is as before, and perf works" {
	module_only 'perf leaves its settings'
	grep -E 'IBS_OP_CTL 0x[1-9a-f]' idle.during
	same idle.before idle.after
	step_gave perf-after 0
	near "$(perf script -f -i after.perf -F ip | wc -l)" 49 1
}

# bats test_tags=zen3
@test "whichever of lowskid and perf has IBS first keeps it, and perf gets it afterwards" {
	module_only 'perf shares the unit with itself'
	step_gave perf-first 1
	grep -F 'IBS is in use' perf-first.err
	step_gave perf-during 0
	# Each run of the loop is 312 periods of ours, or 125 of perf's, and NMIs use up some more.
	lowskid report --format json during.data | holds '.status == [] and .samples > 290 and .samples < 400'
	near "$(perf script -f -i during.perf -F comm,ip,dso | grep -c 'known-loop.*known-loop')" 135 25
}

@test "Top-Down: each workload has its own bucket on top, and --locate finds the instruction" {
	for pair in "${KNOWN_BUCKETS[@]}"; do
		step_gave "${pair%:*}" 0
		holds "(.nodes | max_by(.percent).name) == \"${pair#*:}\" and (.nodes | length) == 5 and
			([.nodes[].percent] | add - 100 | fabs) < 0.5" "${pair%:*}.out"
	done
	located_holds chase Backend_Bound.Memory_Bound pointer-chase chase_load
	located_holds branch Bad_Speculation.Branch_Mispredicts random-branches random_branch
}

@test "a line that bounces between two cores of one complex is a HITM" {
	step_gave hitm 0
	lowskid dump --only sample --format json hitm.data | jq -s 'map(select(.store == false and .symbol == "lines_change"))' |
		holds 'length > 25 and (map(select(.hitm and .level == "L3")) | length) >= length - 3'
}

@test "from Zen 5, the latency filter gives the same samples for a fraction of the interrupts" {
	steps_passed slow100 slow128 slow256
	# One in 2,000 of the 400,000 loads. Without the filter, the kernel's ops after each NMI shorten
	# the next period, so there are more.
	lowskid report --format json slow100.data | holds '.samples > 140'
	lowskid report --format json slow128.data | holds '.samples > 140'
	[[ $RIG_CPU != zen4 ]] || skip 'Zen 4 has no such filter'
	near "$(lowskid report --format json slow128.data | jq .samples)" 200 65
	holds "(.ibs_user_tags | number) < $(jq .ibs_user_tags slow100.json) / 3" slow128.json
	# Linux keeps only what is over its threshold, so it is given the step below.
	[[ $RIG_DRIVER == perf ]] || holds '.ibs_user_tags == 0' slow256.json
}

@test "edges has the loop's three, a third each" {
	step_gave edges 0
	lowskid dump --only sample --format json edges.data | jq -s '[.[].branches[]?] | group_by(.from)' |
		holds 'map(length | select(. > 100)) | length == 3 and max - min < 100'
	lowskid edges edges.data | grep -w step
}

@test "tail finds the planted delays, with IBS samples pooled over the slow messages" {
	module_only 'counters in stamps need the module'
	step_gave book 0
	lowskid tail book.data --over 8ms --format json >all.json
	jq -r '.slow_messages[] | "\(.id),\(.stage),\(.kind)"' all.json >found.csv
	# A cold book that was throttled has no counts, and too few samples of its own to prove a miss.
	sed 's/,book,unexplained$/,book,cache/' found.csv >allowed.csv
	grep -vxFf allowed.csv book.csv || true
	[ "$(grep -cxFf allowed.csv book.csv)" -ge 152 ]
	[ "$(grep -xFf found.csv book.csv | grep -c ',cache$')" -ge 8 ]
	holds '.samples[0] | .stage == "book" and (.symbol | test("book_place"))' all.json
}
