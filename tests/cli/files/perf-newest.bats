#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What perf.data has gained since Linux 6.1, and our exports, against Debian's newest perf.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/same
load ../perf
load ../checkout

setup() {
	workloads=$CHECKOUT/build/workloads
	cd "$BATS_TEST_TMPDIR" || return
	perf_use_newest
}

@test "perf.data: an inherited group's values are each thread's own" {
	perf_require
	perf record -q -N -e '{cpu-clock,task-clock}:uS' -c 200000 -- taskset -c 0 \
		sh -c '"$0" 8000 & "$0" 2000; wait' "$workloads/callers"
	perf evlist -v | grep -q 'inherit: 1' || skip "this kernel cannot read an inherited group"
	perf script -F event,tid,period | awk '{ n[$3 " " $1] += $2 } END { for (k in n) printf "%s %d\n", k, n[k] }' |
		sort >theirs
	[ "$(wc -l <theirs)" -ge 4 ]
	lowskid report --sort tid --format json | jq -r '.rows[] | "\(.event): \(.tid) \(.period)"' | sort | diff theirs -
}

@test "perf.data: deferred call chains give perf's callers" {
	perf_require
	perf_record --call-graph fp,defer -- "$workloads/stacks-fp" recursion 20000000
	perf report --stats | grep -q CALLCHAIN_DEFERRED || skip "this kernel cannot defer call chains"
	perf script --no-inline -F ip,sym | awk -v RS= '$2 == "spin" && / case_recursion/ { n++ } END { print n }' >theirs
	[ "$(<theirs)" -gt 10 ]
	lowskid report -S spin --under case_recursion --format json | holds ".samples == $(<theirs)"
}

@test "perf.data: a deferred call chain may come late, early or never" {
	fake-perf deferred >perf.data
	[ "$(perf script -F ip,sym | grep -c wait_long)" = 10 ]
	lowskid flame --format folded | sed 's/.*chain_write;//' | diff - <(printf '%s\n' \
		'[truncated];[kernel] 1' 'wait_long;[kernel] 10' 'wait_often;[kernel] 2')
}

@test "perf.data: off-CPU samples have perf's threads, times and stacks" {
	fake-perf off-cpu >perf.data
	perf script -F comm,tid,period,ip,sym | awk -v RS= '{ n[$1 "/" $2 ";" $7 ";" $5] += $3 }
		END { for (k in n) printf "%s %d\n", k, n[k] }' | sort >theirs
	grep -x 'engine/700;wait_write;wait_long 1500000000' theirs
	lowskid flame --format folded --by tid --weight period | sed 's/;.*;wait_write/;wait_write/' | sort | diff theirs -
	# The totals of the short waits, which have no time, do not stretch the run.
	lowskid report --time 0%,50% --format json | holds '.samples == 1'
	lowskid report --time 90%,100% --format json | holds '.samples == 2'
	run -1 lowskid offcpu
	[[ $output == *"flame -e offcpu-time"* ]]
}

@test "perf.data: what a filter dropped is not lost, also in an export" {
	fake-perf filtered >perf.data
	lowskid export --to perf >exported
	for file in perf.data exported; do
		perf report --stats -i $file | tr -s ' ' >theirs
		grep -x ' LOST_SAMPLES events: 3' theirs
		grep -x ' LOST_SAMPLES (BPF) events: 500' theirs
		lowskid report --format json $file | holds '.lost == 3 and .dropped_by_perf_filter == 500'
	done
}

@test "perf.data: a miss that has only a level's number is a miss" {
	fake-perf levels >perf.data
	perf script -F data_src | grep -o 'L3 [a-z]*' | sed 's/ hit//' | uniq -c | awk '{ $1 = $1 } 1' >theirs
	grep -x '2 L3 miss' theirs
	lowskid mem --sort level --format json | jq -r '.rows[] | "\(.samples) \(.level)"' | diff theirs -
}

@test "perf.data: the directory of --kcore has the kernel's symbols" {
	mkdir -p perf.data/kcore_dir empty
	fake-perf kernel >perf.data/data
	printf 'ffffffff8100%s\n' '0000 T _text' '1000 T first' '2000 T second' '3000 T _etext' \
		>perf.data/kcore_dir/kallsyms
	perf script -G -F ip,sym | awk '{ print $2 }' | uniq -c | awk '{ print $2, $1 }' >theirs
	grep -x 'first 2' theirs
	lowskid report --format json | jq -r '.rows[] | "\(.symbol) \(.samples)"' | diff theirs -
	lowskid flame --format folded perf.data/ | grep ';first 2$'
	run -1 lowskid report empty
	[[ $output == *"empty is a directory"* ]]
}

@test "export perf: perf has no warning, and perf c2c finds the HITMs" {
	fake-accesses lowskid.data
	run -0 lowskid export --to perf -o perf.data
	[[ $output == *"one node"* ]]
	run -0 --separate-stderr perf report --stdio
	[ -z "${stderr?}" ]
	perf c2c report --stdio | grep -E 'Load Local HITM +: +10$'
}

@test "export perf: the CPUs, cores, sockets and nodes are those that were recorded" {
	places='nrcpus|sibling|Core ID|cpu list'
	fake-accesses lowskid.data "{'topology': [{'socket': 0, 'die': 0, 'core': 4, 'node': 0},
		{'socket': 1, 'die': 0, 'core': 4, 'node': 2}, {'socket': 0, 'die': 0, 'core': 4, 'node': 0}, {}]}"
	lowskid export --to perf -o perf.data
	perf report --header-only -I | grep -E "$places" >theirs
	for line in 'online : 3' 'avail : 4' 'threads : 0,2' 'CPU 1: Core ID 4, Die ID 0, Socket ID 1' 'node2 cpu list : 1'; do
		grep -F "$line" theirs
	done

	perf_require
	perf_record -o real -- "$workloads/callers" 2000
	lowskid export --to perf -o exported real
	same <(perf report --header-only -I -i real | grep -E "$places") \
		<(perf report --header-only -I -i exported | grep -E "$places")
}
