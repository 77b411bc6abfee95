#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# export --to perf, as perf reads it. tests/full/exports.bats has the tools that are large.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/same
load ../checkout

setup() {
	workloads=$CHECKOUT/build/workloads
	cd "$BATS_TEST_TMPDIR" || return
}

@test "export perf: perf report and perf script have our counts, and our LBR stacks" {
	step-record lbr lowskid.data "$workloads/stacks-static" library 1000
	lowskid export --to perf | cat >perf.data
	lowskid report --format json >ours.json
	[ "$(perf script -G -F ip | wc -l)" = "$(jq .samples ours.json)" ]
	perf report --stdio --no-children -g none -n --sort sym |
		awk '$4 == "spin" { print $2 }' >theirs
	holds ".rows[] | select(.symbol == \"spin\") | .samples == $(<theirs) and .samples > 4000" ours.json
	perf script --no-inline -F ip,sym | awk -v RS= '$2 == "spin" { print $4, $NF }' | sort | uniq -c |
		awk '$2 == "compare" && $3 == "_start" && $1 > 4000 { found = 1 } END { exit !found }'
}

@test "export perf: reading it back gives the same stacks" {
	step-record lbr lowskid.data "$workloads/stacks" recursion 100
	lowskid export --to perf -o perf.data -S spin
	lowskid flame --format folded -S spin | grep going_down | sed 's/.*;main;//' >before
	lowskid flame --format folded perf.data | grep going_down | sed 's/.*;main;//' | same before -
	lowskid report --format json perf.data | holds '.samples == 1215'
}

@test "export perf: branch records keep their addresses, mispredictions and cycles" {
	step-branches lowskid.data br_inst_retired.near_taken 7 >/dev/null
	lowskid export --to perf -o perf.data
	lowskid edges --format json >before.json
	perf script -F brstack | tr -s ' ' '\n' | grep / >records
	holds ".branches == $(wc -l <records) and .mispredicts == $(grep -c /M/ records)" before.json
	diff <(jq '.edges | map([.from, .to, .count, .mispredicts, .cycles])' before.json) \
		<(lowskid edges --format json perf.data | jq '.edges | map([.from, .to, .count, .mispredicts, .cycles])')
}

@test "export perf: memory samples keep their levels and latencies" {
	fake-accesses lowskid.data
	lowskid export --to perf -o perf.data
	perf script -F event,data_src,weight >theirs
	[ "$(grep -c 'mem-loads.*RAM.* 300' theirs)" = 8 ]
	[ "$(grep -c 'L3.*HitM.* 100' theirs)" = 10 ]
	lowskid mem --sort level,address --format csv >before
	lowskid mem --sort level,address --format csv perf.data | diff before -
}

@test "export: what a format cannot be made from is refused, and leaves no file" {
	fake-accesses lowskid.data
	for format in bolt llvm kallsyms; do
		run -1 lowskid export --to $format -o out
	done
	run -1 lowskid export --to pprof -S nonesuch -o out
	run -2 lowskid export --to perfetto -t 7 -o out
	step-branches calls.data br_inst_retired.near_taken 101 "{'capture': {'branches': 9}}" >/dev/null
	run -1 lowskid export --to bolt calls.data -o out
	[[ $output == *"every kind of branch"* && ! -e out ]]
}
