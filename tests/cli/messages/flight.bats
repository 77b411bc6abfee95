#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# One run, written whole and through the flight recorder. The answers must agree.
# shellcheck disable=SC2016 # The variables in quotes are jq's.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../checkout

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	fake-flight make whole.data
	fake-flight replay whole.data flight.data 50us 1ms 1G
	lowskid tail --format json --over 50us whole.data >whole.json
	lowskid tail --format json flight.data >flight.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# agree FILTER: it is true of the flight recording's report, with the whole run's as $whole.
agree() {
	jq_true --slurpfile whole whole.json "\$whole[0] as \$whole | $1" flight.json
}

@test "flight: every slow message is kept, across processes, with its stages, tags and cause" {
	agree '.slow > 300 and .incomplete == 0 and .warnings == [] and
		(.slow_messages | map(del(.at_ns))) == ($whole.slow_messages | map(del(.at_ns))) and
		([.slow_messages[].cause] | unique) == ["interrupt 1 (eth0)", "preempted by hog"] and
		any(.slow_messages[]; .stage == "queue" and .in_queue_ns > 4e5) and
		any(.slow_messages[]; .latency_ns > 3e9)'
	(($(stat -c %s flight.data) * 5 < $(stat -c %s whole.data)))
}

@test "flight: each window knows who ran, even on a CPU that has no events" {
	agree 'all(.limits[]; contains("no kernel event saw") | not)'
	lowskid dump --only kernel,lost --format json flight.data | jq_true -s '
		map(select(.cpu == 0) | [.type, .tid]) | length > 2000 and
		. == [range(length / 2) | ["running", 7], ["window_end", -1]]'
}

@test "flight: samples that came over a second late are kept by their own times" {
	agree '[.samples[] | [.address, .slow_samples]] == [$whole.samples[] | [.address, .slow_samples]] and
		.samples[0].slow_samples > 300'
	lowskid report --format json flight.data | jq_true '.flight and (.samples | number) < 30000'
	lowskid report flight.data | grep -F 'flight recording'
}

@test "flight: counters count if the events reach to their reading, and show the thread on its CPU" {
	# Of the interrupted ones, one is read after a switch and one after the capture's end.
	agree '([.slow_messages[] | select(.stage == "queue" or .kind == "interrupt")] | length - 2) as $passes |
		[., $whole | first(.counters[] | select(.stage == "book")).slow_passes] == [$passes, $passes]'
	agree 'first(.counters[] | select(.stage == "book")).typical_passes >= 1000'
}

@test "flight: percentiles are the whole run's, and are left out by stage" {
	agree '.flight and .messages == 200000 and [.percentiles[].stage] == ["(whole)"] and
		all(.percentiles_ns | to_entries[]; .value / $whole.percentiles_ns[.key] | . >= 1 and . < 1.008) and
		.percentiles_ns.max == $whole.percentiles_ns.max and ([.histogram[].messages] | add) == 200000'
	lowskid tail --fail-over p99=50us flight.data
	run -1 lowskid tail --fail-over p99.9=50us flight.data
}

@test "flight: a gate counts the messages that never finished" {
	fake-pipeline unfinished-whole.data 2000 unfinished
	fake-flight replay unfinished-whole.data unfinished.data 10us 1ms 1G
	run -1 --separate-stderr lowskid tail unfinished.data --fail-over p99=1s --fail-over p90=1s --format json
	holds '[.gates[] | [.missing, .passed]] == [[200, false], [200, true]]' <<<"$output"
	run -1 lowskid tail "$CHECKOUT/tests/formats/1/flight.data" --fail-over p50=1s
	[[ $output == *"did not count the unfinished ones"* ]]
}

@test "flight: the typical figures come from an even sample, not from slow messages' neighbours" {
	agree '(.typical_ns / $whole.typical_ns | . > 0.97 and . < 1.03) and
		(.stages[] | select(.name == "decode").typical_ns | . > 1450 and . < 1570)'
}

@test "flight: a higher threshold works, and what the file cannot back is refused" {
	[ "$(lowskid tail --over 150us --format json flight.data | jq .slow)" -eq \
		"$(jq '[.slow_messages[] | select(.latency_ns > 150e3)] | length' whole.json)" ]
	for words in '--over 10us' '--percentile 99' '--fail-over book:p99=1s' '-p 7,8'; do
		read -ra arguments <<<"$words"
		run -1 lowskid tail "${arguments[@]}" flight.data
		[[ $output == *"kept only"* || $output == *"flight recording"* ]]
	done
	run -1 lowskid diff whole.data flight.data
}

@test "flight: offcpu counts no time between the windows" {
	kept_ns=$(lowskid dump --only kernel,lost --format json flight.data |
		jq -s 'map(select(.cpu == 0) | if .type == "running" then -.time else .time end) | add')
	lowskid offcpu --format json flight.data | jq_true --argjson kept "$kept_ns" '$kept < 5e9 and
		(.threads | map(select((.tid | number) <= 8) | .on_cpu_ns + .runnable_ns)) == [$kept, $kept] and
		any(.limits[]; contains("flight recording"))'
}

@test "flight: a full file stays within its bound, goes on counting, and says what it lacks" {
	fake-flight replay whole.data full.data 50us 1s 2M
	(($(stat -c %s full.data) <= 2 << 20))
	lowskid tail --format json full.data >full.json
	jq_true --argjson slow "$(jq .slow whole.json)" '.messages == 200000 and .slow > 0 and .slow < $slow and
		(.verdict[0] | startswith("\($slow) messages took over") and contains("--max-size"))' full.json
	lowskid offcpu --format json full.data | jq_true 'all(.threads[]; (.on_cpu_ns | number) < 15e9)'
}

@test "flight: a file that was cut gives what it had at its last checkpoint" {
	head -c $(($(stat -c %s flight.data) * 2 / 3)) flight.data >cut.data
	lowskid tail --format json cut.data | jq_true '.slow > 50 and .messages > 40000 and .messages < 200000'
}

@test "flight: record keeps a real program's slow messages" {
	lowskid record --stamps-only --keep-over 3ms --window 10us -o real.data -- \
		"$CHECKOUT/build/examples/orderbook" -n 20000 -e 2000 -d 10000 2>real.err
	grep -F -- '--keep-over 3ms --window 10us --max-size 1024M' real.err
	lowskid tail --format json real.data | jq_true --argjson all "$(lowskid dump --header real.data |
		jq .stamps.messages)" '.messages == $all and .slow > 0'
}

@test "flight: wrong options are refused" {
	for words in '--keep-over 50' '--keep-over 0us' '--window 1ms' '--max-size 1G' \
		'--keep-over 1ms --window 2s' '--keep-over 1ms --max-size 1M'; do
		read -ra arguments <<<"$words"
		run -2 lowskid record --stamps-only "${arguments[@]}" -- true
	done
}
