#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Counters in samples, from captures whose functions have known shares.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/same
load ../checkout

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake-counters lowskid.data 15 cycles
}

# functions_hold TEST [OPTION]...: the test sees .CORE.SYMBOL.
functions_hold() {
	lowskid report --format json "${@:2}" >report.json
	holds "def about(x): number - x | fabs < 0.5;
		reduce .functions[] as \$f ({}; .[\$f.core // \"any\"][\$f.symbol] = \$f) | $1" report.json
}

@test "each function has its own IPC and buckets, on each kind of core" {
	functions_hold 'map_values([.flowing, .stalling, .guessing | .ipc]) ==
		{ P: [4, 0.25, 1], E: [2, 0.125, 0.5] }'
	functions_hold '[.P, .E] | all((.flowing.retiring | about(70)) and
		(.stalling.backend_bound | about(90)) and (.guessing.bad_speculation | about(60)) and
		(.guessing.frontend_bound | about(10)))'
	functions_hold '.P.stalling | .bottleneck == "Backend_Bound.Memory_Bound" and
		(.nodes[] | select(.name == "Backend_Bound.Memory_Bound").percent | about(80))'
	functions_hold '.E.stalling | .bottleneck == "Backend_Bound" and (.nodes | map(.level)) == [1, 1, 1, 1]'
	functions_hold '.P.guessing.counters == [{ name: "cpu/event=0xc5,umask=0/", count: 4000 }]'
}

@test "format 6 gives what architectural records give" {
	fake-counters six.data 6 cycles
	lowskid report --counters --format csv >arch.csv
	lowskid report --counters --format csv six.data >six.csv
	same arch.csv six.csv
	grep -q '^symbol,dso,core,.*,retiring,"count:cpu/event=0xc5,umask=0/"$' six.csv
	grep -q '^stalling,fake-counters,E,200,198,[0-9.]*,,0.125,Backend_Bound,3,2,90,5,400$' six.csv
}

@test "a function that the intervals cannot speak for has no figures, and the reason" {
	functions_hold '.P | [.caller, .brief | [.doubt, .ipc, .retiring, .bottleneck, .nodes, .counters]] ==
		[["mixed with other code", null, null, null, [], []], ["too few intervals", null, null, null, [], []]]'
	functions_hold '.P.uncounted | .ipc == null and (.frontend_bound | about(70))'
	lowskid report >report.txt
	grep -E '^ *3.50%( +-){5}  mixed with other code  caller$' report.txt
	grep -E '^27.97%  0.25 .* Memory_Bound +stalling$' report.txt
	grep '^1.40% of the samples are in functions with too few intervals' report.txt
	[ "$(wc -L <report.txt)" -le 100 ]
}

@test "with an event that some code lacks, a long interval is left out" {
	fake-counters lowskid.data 15 branches
	functions_hold '.P.interrupted | .ipc == null and .counters[0].count == 2400 and (.retiring | about(25))'
	lowskid report | grep 'samples are not of cycles'
}

@test "counts in other modes than the samples' give no IPC" {
	fake-counters lowskid.data 15 cycles "{'counters': [{'slot': 0, 'config': '0x3c', 'samples': true, 'user': true},
		{'name': 'instructions', 'slot': 32, 'config': '0xc0', 'user': true, 'kernel': true, 'named': true}]}"
	functions_hold '.P.stalling | .ipc == null and .counters[0].count == 50000'
}

@test "a CPU without formulas has the IPC alone" {
	cpu="'vendor': 'intel', 'family': 6, 'model': 250, 'pebs_format': 15"
	fake-counters lowskid.data 15 cycles "{'cpus': [{'cpu': 0, $cpu}]}"
	functions_hold '.any.flowing | .ipc == 4 and .retiring == null and .doubt == null' -C 0
	lowskid report -C 0 --counters | grep -E '^ *Self +IPC +Note +Symbol$'
}

@test "the filters apply, and an interval that began outside them is not steady" {
	functions_hold 'keys == ["E"]' -C 1
	functions_hold 'keys == ["P"]' -t 7
	functions_hold 'keys == ["P"] and (.P.flowing.samples | number) < 200 and .P.flowing.ipc == 4' --time 0%,20%
	functions_hold '.P | keys == ["caller"] and .caller.steady_percent == 0' -S caller
}

@test "dump has each sample's rises, but for the first" {
	lowskid dump --only samples -C 0 --format json | jq -s '.[:2] | map(.counters)' |
		holds '.[0] == null and (.[1] | map(.name) == ["instructions", "cpu/event=0xc5,umask=0/",
			"topdown-be-bound"] and .[0].rise == 4000 and (.[2].rise - 1200 | fabs) < 32)'
	lowskid dump --only samples | grep -c $'^\tcounter name=backend rise=7200$'
}

@test "a capture without counters has no such table, and --counters says why" {
	fake-accesses plain.data
	lowskid report --format json plain.data | holds 'has("rows") and (has("functions") | not)'
	run -1 lowskid report --counters plain.data
	[[ $output == *"carry no counters"* ]]
	run -2 lowskid report --counters --sort dso
	[[ $output == *"give --counters or --sort, not both"* ]]
	lowskid report --counters --format json | holds '.samples == 1430 and (.functions | length) == 14'
}

@test "on this machine, a group under :S gives each function the page faults that it takes" {
	run --separate-stderr lowskid record --driver perf -c 500000 -e '{cpu-clock,page-faults}:uS' -- \
		"$CHECKOUT/build/workloads/steady-faults" 20000
	# shellcheck disable=SC2154 # run sets it.
	[[ $stderr != *"before Linux 6.12"* ]] || skip "this kernel reads no group in a child's samples"
	[ "$status" -eq 0 ]
	functions_hold '.any | map_values(.counters[] | select(.name == "page-faults:u").count) |
		(.faulting / 20000 - 1 | fabs) < 0.05 and .computing == 0'
}
