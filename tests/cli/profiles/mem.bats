#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json
load ../perf
load ../checkout

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake-accesses lowskid.data
}

# loads_by KEYS TEST [OPTION]...
loads_by() {
	lowskid mem --format json --sort "$1" "${@:3}" | jq -c '.rows | map(select(.store | not))' |
		tee /dev/stderr | jq_true "$2"
}

@test "mem: loads by level share out their latency, and stores their number" {
	loads_by level 'map([.level, .samples, .latency, .percent]) ==
		[["DRAM", 8, 2400, 60], ["L3", 10, 1000, 25], ["L2", 11, 440, 11], ["L1", 4, 160, 4]]'
	loads_by level 'map([.tlb_misses, .hitm, .locked]) == [[8, 0, 0], [0, 10, 10], [0, 0, 0], [0, 0, 0]]'
	lowskid mem --format json | jq_true '.rows | map(select(.store) | [.level, .samples, .mean_latency]) ==
		[["L1 miss", 20, null], ["L1", 11, null]]'
}

@test "mem: the data sources of a CPU that is not known are not taken for another's" {
	for model in "'family': 6, 'model': 254" "'family': 19, 'model': 106"; do
		cpu="'vendor': 'intel', 'pebs_format': 4, $model"
		fake-accesses new.data "{'cpus': [{'cpu': 0, $cpu}, {'cpu': 1, $cpu}]}"
		loads_by level 'map([.level, .samples, .latency, .hitm, .tlb_misses]) == [["unknown", 33, 4000, 0, 0]]' new.data
		run -0 --separate-stderr lowskid mem --format json new.data
		holds '.rows | map(select(.store) | [.level, .samples]) == [["unknown", 31]]' <<<"$output"
		[[ ${stderr:?} == *"data sources of this CPU (family 0x"* ]]
		lowskid mem new.data | grep '^Levels .*data sources'
	done
	run -0 --separate-stderr lowskid mem --format json
	[ -z "$stderr" ]
}

@test "mem: latency is a histogram in powers of two" {
	loads_by latency 'map([.latency_from, .latency_to, .samples]) ==
		[[1, 1, 1], [32, 63, 13], [64, 127, 11], [256, 511, 8]]'
}

@test "mem: variables, lines, pages and instructions" {
	loads_by variable 'map({ (.variable): .samples }) | add == { book: 9, lock: 10, only_read: 10,
		handed_on: 1, constants: 1, "[heap, stack or mmap]": 1, "[kernel]": 1 }'
	loads_by variable,address 'any(.variable == "book+0x400") and any(.variable == "constants+0x3")'
	loads_by cacheline,variable 'map(select(.variable == "book").samples) == [2, 1, 1, 1, 1, 1, 1, 1]'
	loads_by page,variable 'map(select(.variable == "book") | [.samples, .page[-3:], .pid]) ==
		[[5, "000", 7], [4, "000", 7]]'
	loads_by insn,srcline 'length == 1 and .[0].location == "access_add+0x0" and .[0].insn and
		(.[0].srcline | startswith("fake-accesses.c:"))'
}

@test "mem: without the program, no address is said to be on the heap" {
	loads_by variable 'map(.variable) == ["[unknown]", "[kernel]"]' --symfs .
}

@test "mem: only the lines that go back and forth are said to bounce" {
	lowskid mem --shared --format json | tee /dev/stderr | jq_true '.shared_lines |
		map([.sharing, .hitm, .handovers, (.users | map([.variable, .offset, .tid, .samples]))]) == [
			["true", 10, 9, [["lock", 0, 7, 5], ["lock", 0, 8, 5]]],
			["false", 0, 9, [["counters", 0, 7, 5], ["counters+0x8", 8, 8, 5]]]]'
	run -0 lowskid mem - <lowskid.data
	[[ $output == *DRAM*book*access_add*"true sharing"*"false sharing"* ]]
	[ "$(lowskid mem --shared --format csv | wc -l)" = 5 ]
}

@test "mem: filters" {
	loads_by tid,cpu 'map([.tid, .cpu, .samples]) == [[8, 1, 11]]' -t 8
	# A HITM shows that a line bounces, but one thread does not show how it is shared.
	lowskid mem --shared --format json -t 8 | jq_true '.shared_lines | map(.sharing) == [null]'
	run -1 lowskid mem --hide access_add -p 7
	[[ $output == *"that the filters keep"* ]]
}

@test "mem: the variables of real page faults are perf's" {
	perf_require
	perf record -q -N -e page-faults:u -c 1 -d -o perf.data -- \
		"$CHECKOUT/build/workloads/sharing" 1
	[ "$(perf script -F addr,sym,ip | awk '$2 == "sparse"' | wc -l)" = 64 ]
	loads_by variable '.[0] | .variable == "sparse" and .samples == 64' perf.data
	diff <(perf script -F addr | awk '{ print "0x" $1 }' | sort -u) \
		<(lowskid mem --sort address --format json perf.data | jq -r '.rows[].data_address' | sort)
	run -0 lowskid mem --shared perf.data
	[[ $output == *"cannot show"* ]]
}

@test "mem: wrong calls, and a capture without addresses" {
	run -2 lowskid mem --sort level,
	run -2 lowskid mem --sort level --shared --format csv
	fake-waits whole waits.data
	run -1 lowskid mem waits.data
	[[ $output == *"record --mem"* ]]
}
