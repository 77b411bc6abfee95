#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The order book's planted delays, and the counters that stamps read. All of it is emulated.

load ../support/guest

RUNS=${BOOK_RUNS:-$((20 / SLOWNESS))}

# guest_books PREFIX OPTION...: the runs share one recording, and tail tells them apart by pid.
guest_books() {
	local prefix=$1 run
	shift
	for ((run = 1; run <= RUNS; run++)); do
		"$CHECKOUT/build/examples/orderbook" -c 1,1 -s "$run" -t "$prefix$run.csv" "$@" &
		echo $! >"$prefix$run.pid"
		wait $! || return
	done
}

guest_record_books() {
	local counters=()

	[[ $RIG_DRIVER == perf ]] || counters=(--stamp-counters)
	export -f guest_books
	RUNS=$(<runs)
	export CHECKOUT RUNS
	step "$1" lowskid record --quiet-cores 1 "${counters[@]}" -e mem_load_retired.l3_miss:upp \
		-c 101 -g -o "$1.data" -- bash -c 'guest_books "$@"' - "$@"
}

guest_main() {
	step forbidden lowskid record --stamp-counters -- true
	echo 2 >/sys/bus/event_source/devices/cpu/rdpmc
	step counted lowskid record --no-samples --stamp-counters -o counted.data -- \
		taskset -c 1 stamper count 60
	step sampled lowskid record -e cycles:u -c 20011 -K default -o sampled.data -- \
		taskset -c 1 stamper count 10
	guest_record_books clean -n 600 -e 0
}

guest_planted() {
	echo 2 >/sys/bus/event_source/devices/cpu/rdpmc
	rig-ctl set miss-ns=10000
	guest_record_books planted -n 240 -e 6 -d 20000
}

setup_file() {
	echo "$RUNS" >"$BATS_FILE_TMPDIR/runs"
	guest_run guest_main --append isolcpus=1
	guest_run guest_planted --append isolcpus=1
}

# tail_of PREFIX RUN OPTION...
tail_of() {
	lowskid tail "$1.data" -p "$(<"$1$2.pid")" --format json "${@:3}"
}

@test "in each run, 95% of the planted delays get the right stage and top cause" {
	step_gave planted 0
	local run right failed=0
	for ((run = 1; run <= RUNS; run++)); do
		tail_of planted "$run" --over 8ms |
			jq -r '.slow_messages[] | "\(.id),\(.stage),\(.kind)"' >found.csv
		planted_read "planted$run.csv" >known.csv
		right=$(grep -cxFf found.csv known.csv || true)
		echo "run $run: $right of $(wc -l <known.csv)"
		grep -vxFf found.csv known.csv || true
		[ "$(wc -l <known.csv)" -eq 40 ]
		((right >= 38)) || failed=1
	done
	((!failed))
}

@test "the causes have their names, and the misses their line" {
	lowskid tail planted.data --over 8ms --format json >all.json
	for name in 'page fault' 'timer interrupt' 'preempted by logger' 'blocked, woken by snapshot' \
		'cache misses'; do
		holds "any(.causes[:6][]; .name == \"$name\")" all.json
	done
	holds '.samples[0] | .significant == 1 and .stage == "book" and (.symbol | test("book_place"))' all.json
	holds '.emulated and .dropped == 0 and .incomplete == 0 and .warnings == []' all.json
}

@test "a timeline adds up to its message's latency" {
	local ids id
	ids=$(grep -m5 -o '^[^,]\+' planted1.csv)
	for id in $ids; do
		tail_of planted 1 --message "$id" |
			holds '([.parts[].ns] | add) - .latency_ns | fabs < 1'
	done
}

@test "with nothing planted, no tag is blamed" {
	step_gave clean 0
	local run percentile
	for ((run = 1; run <= RUNS; run++)); do
		for percentile in 90 98; do
			tail_of clean "$run" --percentile "$percentile" |
				holds '.messages == 600 and .slow >= 12 and (.shared | map(select(.tag != null))) == []'
		done
	done
}

@test "a stage's counters are its own, and one that slept has none" {
	module_only 'stamps read only its counters'
	step_gave counted 0
	lowskid tail counted.data --table counters --format json |
		jq '[.counters[] | {key: "\(.stage) \(.name)", value: .typical}] | from_entries' >counts.json
	holds '."second instructions" - ."first instructions" - 198000 | fabs < 50' counts.json
	holds '."second Retiring" + ."second Bad_Speculation" + ."second Frontend_Bound" +
		."second Backend_Bound" - 100 | fabs < 0.1' counts.json
	holds '."second Retiring" > 50 and ."third instructions" == null' counts.json
}

@test "counters are refused where rdpmc is not allowed" {
	module_only 'stamps read only its counters'
	step_gave forbidden 1
	grep -q 'echo 2 >/sys/bus/event_source/devices/cpu/rdpmc' forbidden.err
}

@test "lowskid's own interrupts and a sleep show in a timeline" {
	step_gave sampled 0
	lowskid tail sampled.data --message 5 --format json >timeline.json
	holds 'any(.parts[]; .stage == "second" and .kind == "lowskid")' timeline.json
	holds 'any(.parts[]; .stage == "third" and .kind == "blocked" and .ns > 1e6)' timeline.json
}
