#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake-waits whole lowskid.data
}

# track_is NAME EXPECTED: the tracks of that name, as [name, start, length] in nanoseconds.
track_is() {
	lowskid export --to perfetto | jq -c --arg track "$1" '.traceEvents |
		[.[] | select(.name == "thread_name" and .args.name == $track).tid] as $tids |
		map(select(.ph != "M" and IN(.tid; $tids[]))) | sort_by(.tid, .ts, -(.dur // 0)) |
		map([.name, (.ts, .dur // 0 | . * 1000 | round)])' | tee /dev/stderr | jq_true "$2"
}

@test "export: messages that overlap get a lane each, with their stages inside them" {
	track_is lane '. == [["message", 4000, 1300], ["decode", 4000, 500], ["queue", 4500, 800],
		["message", 4600, 800], ["decode", 4600, 300], ["queue", 4900, 500]]'
	lowskid export --to perfetto |
		jq_true '[.traceEvents[] | select(.name == "message")] | .[0].tid != .[1].tid and
			map(.args) == [{id: "1", tag_side: "buy"}, {id: "2"}]'
}

@test "export: one message has only its own time, and its flow between threads" {
	lowskid export --to perfetto --message 2 >cut.json
	jq_true '.traceEvents | map(select(.ph != "M")) | (map(select(.name == "message").args.id) == ["2"]) and
		any(.[]; .cat == "blocked") and all(.[]; .ts > 4.599 and (.ts + (.dur // 0) | number) < 5.401) and
		(map(select(.cat == "flow")) | map([.ts, .flow_out, .flow_in]) == [[4.9, true, null], [5.4, null, true]]
			and .[0].bind_id == .[1].bind_id and .[0].tid != .[1].tid)' cut.json
	run -1 lowskid export --to perfetto --message 3
	run -2 lowskid export --to pprof --message 2
}

@test "export: --time cuts the timeline" {
	lowskid export --to perfetto --time 0.000002,0.000003 |
		jq_true '.traceEvents | map(select(.ph != "M")) | any(.[]; .cat == "blocked") and
			all(.[]; .ts > 1.999 and (.ts + (.dur // 0) | number) < 3.001)'
	run -2 lowskid export --to perfetto -p 7
}

@test "export: with more in flight than there are lanes, no message is left out" {
	fake-waits crowded crowded.data
	lowskid export --to perfetto crowded.data | jq_true '[.traceEvents[] | select(.name == "message")] |
		group_by(.ph) | map([.[0].ph, length]) == [["X", 66], ["b", 36], ["e", 36]]'
}

@test "export: a thread has its interrupts, waits and samples, which add up to its time" {
	track_is engine '(map(.[2]) | add) == 9000 and contains([["interrupt 1 (eth0)", 1200, 100],
		["futex_wait", 1900, 0], ["blocked, woken by child", 2000, 3000]])'
}

@test "export: a CPU has who ran on it, and names stay text" {
	track_is 'CPU 0' '(map(.[2]) | add) == 9000 and any(. == ["=\"hog\"\\x1b", 8000, 700])'
	track_is 'CPU 1' 'any(. == ["wakes engine 7", 5000, 0])'
}

@test "export: a file that exists is kept, and a full disk is an error" {
	echo earlier >trace.json
	lowskid export --to perfetto -o trace.json
	jq_true '.traceEvents | length > 20' trace.json
	[ "$(<trace.json.1)" = earlier ]
	run -1 lowskid export --to perfetto -o /dev/full
}

@test "export: the format must be named, and known" {
	run -2 lowskid export
	run -2 lowskid export --to xml
	[[ $output == *"export --help"* ]]
}
