#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Against what really ran: step-branches single-steps compiled code, and samples that trace.

bats_require_minimum_version 1.5.0
load ../../support/json

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	step-branches lowskid.data br_inst_retired.near_taken 7 >truth.json
	lowskid edges --format json >edges.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

edges_hold() {
	jq_true "$1" "${2:-edges.json}"
}

# FILE MARGIN: each edge with 1% of the flow has its exact count, to within MARGIN percent.
edges_match() {
	jq --slurpfile truth truth.json '
		def place(dso; address): "\(if dso == "step-branches" then "own" else "lib" end):\(address)";
		def name: "\(place(.from_dso; .from_address)) \(place(.to_dso; .to_address))";
		(.fall_throughs | map({ (name): .executions }) | add) as $fell |
		(.edges | map({ (name): .executions }) | add) as $took |
		$truth[0] | (.taken + (.fall_throughs | with_entries(select($fell[.key])))) |
		add as $flow | to_entries | map(select(.value >= $flow / 100) |
			.error = (100 * ($took[.key] // $fell[.key]) / .value - 100 | fabs))' "$1" |
		tee /dev/stderr | jq_true "length > 15 and all((.error | number) <= $2)"
}

@test "edges: taken edges and fall-throughs have their exact counts" {
	edges_match edges.json 1
	edges_hold '.estimate | .unbiased and .ranges.fit > 40000 and .ranges.broken == 0'
	edges_hold '.branches == (.edges | map(.count) | add) and .mispredicts == (.edges | map(.mispredicts) | add)'
	edges_hold 'any(.edges[]; .to_symbol == "compare+0x0" and .from_dso == "libc.so.6")'
}

@test "edges: instructions and calls" {
	edges_hold ".instructions / $(jq '.instructions | add' truth.json) | . > 0.99 and . < 1.01"
	edges_hold '.functions | map({ (.symbol): .calls }) | add |
		(.recurse - 255 | fabs) <= 3 and (.leave_often - 120 | fabs) <= 2'
}

@test "edges: nested loops have their trips, and a division its cycles" {
	edges_hold '[.loops[] | select(.symbol | startswith("nest+"))] | sort_by(.depth) |
		map(.depth) == [1, 2, 3] and (.[1].trips - 12 | fabs) < 0.5 and (.[2].trips - 9 | fabs) < 0.2'
	# It is entered once, which is too rare to count on.
	edges_hold '.loops[] | select(.symbol | startswith("divide+")) | .trips == null and
		(.iterations - 2000 | fabs) < 20 and
		(.cycles_per_iteration - .instructions_per_iteration - 39 | fabs) < 0.5'
}

@test "edges: the worst mispredicted branch is the inner loop's" {
	edges_hold "(.mispredicted[0] | .estimated_mispredicts / $(jq '.mispredicted | [.[]] | max' truth.json) |
		. > 0.98 and . < 1.02) and (.mispredicted[0] | (.symbol | startswith(\"nest+\")) and
		(.taken_percent - 800 / 9 | fabs) < 0.5)"
}

@test "edges: samples on cycles are weighed, so a slow loop is not taken for a busy one" {
	step-branches cycles.data cycles 53 >/dev/null
	lowskid edges --format json cycles.data >cycles.json
	edges_hold '.estimate | .basis == "cycles" and (.unbiased | not)' cycles.json
	edges_hold '.edges[0] | (.from_symbol | startswith("divide+")) and (.executions - 2000 | fabs) < 100' cycles.json
	edges_hold '.edges[0].count > 8 * .edges[1].count and (.edges[1].executions - 1920 | fabs) < 190' cycles.json
}

@test "edges: an event that says nothing of branches gives no executions" {
	step-branches other.data cache-misses 1009 >/dev/null
	lowskid edges --format json other.data |
		jq_true '.instructions == null and all(.edges[]; .executions == null and .count > 0)'
	run -0 lowskid edges other.data
	[[ $output == *"cannot be scaled"* && $output != *Executions* ]]
}

@test "edges: with only some kinds of branch recorded, nothing is inferred between them" {
	step-branches calls.data br_inst_retired.near_taken 101 "{'capture': {'branches': 9}}" >/dev/null
	lowskid edges --format json calls.data | jq_true '.fall_throughs == [] and .loops == [] and .branches > 0'
	run -1 lowskid edges --format dot calls.data
}

@test "edges: without the program, the taken edges remain" {
	lowskid edges --format json --symfs "$BATS_TEST_TMPDIR" >bare.json
	edges_hold ".branches == $(jq .branches edges.json) and .estimate.ranges.fit == 0 and .loops == []" bare.json
}

@test "edges: every block of a graph passes on what it takes in" {
	for symbol in dispatch leak recurse; do
		lowskid edges -S $symbol --format dot >graph.dot
		grep -F "label=\"$symbol in step-branches" graph.dot
		tr -d , <graph.dot | awk -F '[ "]+' '
			$3 == "->" { flow[$2] -= $6; flow[$4] += $6; arcs++ }
			END { for (node in flow) bad += node ~ /^b/ && flow[node]; exit bad || arcs < 3 }'
	done
}

@test "edges: filters choose the code, and --hide says what it took" {
	lowskid edges --format json -S nest,divide |
		jq_true '(.functions | map(.symbol)) == ["divide", "nest"]'
	lowskid edges --format json --hide divide | jq_true ".hidden_branches > 8000 and
		.branches + .hidden_branches == $(jq .branches edges.json) and all(.functions[]; .symbol != \"divide\")"
	lowskid edges --format json --time ,50% | jq_true "(.branches | number) < $(jq .branches edges.json) * 0.7"
}

@test "edges: text and CSV" {
	run -0 lowskid edges --limit 1
	[[ $output == *"Taken edges"*"Functions"*"Loops"*"Mispredicted"* ]]
	[ "$(lowskid edges --format csv --show loops | wc -l)" = "$(jq '.loops | length + 1' edges.json)" ]
}

@test "edges: wrong calls, and a capture without branch records" {
	run -2 lowskid edges --show nonesuch
	run -2 lowskid edges --format dot --show loops
	fake-waits whole waits.data
	run -1 lowskid edges waits.data
	[[ $output == *"record -b"* ]]
}
