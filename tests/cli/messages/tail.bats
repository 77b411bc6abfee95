#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# tail and diff. tests/tools/captures/fake-pipeline.c says what is planted.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/tail

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	fake-pipeline pipeline.data 20000
	table_write 0 >times.csv
	lowskid tail times.csv --unit ns --percentile 99 --format json >times.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

pipeline() {
	lowskid tail pipeline.data --over 10us --format json "$@"
}

@test "causes are ranked by the time that they added, with nested events counted once" {
	pipeline | holds '[.causes[] | [.name, .messages, (.ns / 20000 | round)]] == [
		["blocked, woken by feed", 20, 50], ["preempted by hog", 20, 40], ["page fault", 20, 30],
		["cache misses", 20, 20], ["interrupt 24 (eth0)", 20, 5], ["wake-up of an idle CPU", 20, 1]]
		and (.unexplained_ns / 20000 | round) == 60'
}

@test "the tail is grouped by stage and cause" {
	pipeline | holds '.messages == 20000 and .slow == 100 and .dropped == 0 and
		[.groups[] | [.messages, .stage, .kind]] == [[20, "send", "unexplained"],
		[20, "risk", "blocked"], [20, "book", "preempted"], [20, "decode", "fault"],
		[20, "book", "cache"]] and ([.histogram[].messages] | add) == 20000'
}

@test "the period, the tag and the code that the slow messages share are named, and nothing else" {
	pipeline | holds '[.shared[] | [.tag, .value, .slow, .typical]] ==
		[[null, 200, 100, 0], ["instrument", 99, 20, 0]]
		and [.samples[] | [.stage, .symbol, .slow_samples, .significant]] ==
		[["book", "cold_walk", 80, 1]]'
	lowskid tail pipeline.data --over 10us | grep -q '^- Slow book stages miss L3 at cold_walk'
}

@test "the slowest 0.1% are slow by default" {
	lowskid tail --format json -i pipeline.data |
		holds '.slow == 20 and .stages[0].name == "send" and (.percentiles_ns."p99.9" | number) < 60000'
}

@test "a timeline's parts add up to the latency" {
	local id
	for id in 99 100 300 500 700 900; do
		pipeline --message $id | holds '([.parts[].ns] | add) - .latency_ns | fabs < 0.01'
	done
	pipeline --message 100 | holds '[.parts[:3][] | [.name, .ns]] ==
		[["page fault", 990], ["interrupt 24 (eth0)", 5000], ["page fault", 29010]] and
		.parts[0].address == "0xabc000"'
	run -1 pipeline --message 20000
	[[ $output == *"no whole message with the id '20000'"* ]]
}

@test "the differential flame graph has the slow messages' samples" {
	pipeline --flame slow.folded >/dev/null
	grep -qx 'book;cold_walk 0 80' slow.folded
	lowskid tail pipeline.data --over 10us --flame - | grep -q '<svg'
	run -1 lowskid tail times.csv --unit ns --flame none.svg
	[ ! -e none.svg ]
}

@test "the slow messages come as a table for replay" {
	lowskid tail times.csv --unit ns --over 10us --table slow --format csv >replay.csv
	[ "$(wc -l <replay.csv)" -eq 41 ]
	[[ $(sed -n 1p replay.csv) == id,at_ns,latency_ns,tag_type,in_decode_ns,in_book_ns,* ]]
	[[ $(sed -n 2p replay.csv) == 51,5000000,41432,cancel,200,40932,300,book,* ]]
}

@test "percentiles and medians are those of sort" {
	awk -F, 'NR > 1 { print $6 - $3 }' times.csv | sort -n >sorted
	holds "[.percentiles_ns | .min, .p50, .p99, .\"p99.9\", .max] ==
		[$(sed -n '1p;2000p;3960p;3996p;4000p' sorted | paste -sd,)] and
		.typical_ns == $(sed -n 1980p sorted) and .slow == 40 and
		.stages[0].name == \"book\" and .shared[0].value == \"cancel\"" <times.json
}

@test "a gate sets the exit status" {
	run -0 lowskid tail times.csv --unit ns --fail-over p99=2us --fail-over send:max=300ns
	run -1 lowskid tail times.csv --unit ns --fail-over p99.9=5us
	[[ $output == *"p99.9=5us is exceeded: it is 41.5 us"* ]]
	run -1 lowskid tail times.csv --unit ns --fail-over nowhere:p50=1s
	run -2 lowskid tail times.csv --fail-over p99.9=5
}

@test "a gate passes only if the missing messages could not have failed it" {
	fake-pipeline unfinished.data 2000 unfinished
	run -1 --separate-stderr lowskid tail unfinished.data --fail-over p99=1s --fail-over book:p95=1s \
		--fail-over p90=1s --fail-over p90=10us --fail-over p50=1ns --format json
	holds '.incomplete == 200 and [.gates[] | [.missing, .exceeded, .passed]] == [[200, false, false],
		[200, false, false], [200, false, true], [200, false, false], [200, true, false]]' <<<"$output"
	[[ ${stderr:?} == *"p99=1s fails: "*"up to 200 more are unfinished"* ]]
	run -0 lowskid tail unfinished.data --fail-over p80=10us

	fake-pipeline dropped.data 2000 dropped
	run -1 lowskid tail dropped.data --fail-over p99=1s
	[[ $output == *"up to 500 more"* ]]
	run -0 lowskid tail dropped.data --fail-over p75=1s
	run -0 lowskid tail dropped.data --fail-over max=1s --time ,100ms
}

@test "a gate fails if it is unknown how much is missing" {
	local flaw
	for flaw in unreached invalid unended; do
		fake-pipeline $flaw.data 2000 $flaw
		run -1 --separate-stderr lowskid tail $flaw.data --fail-over p50=1s --format json
		holds '.messages == 2000 and .gates[0].missing == null' <<<"$output"
		[[ $stderr == *"any number may be missing"* ]]
	done
}

@test "a gate counts the rows of CSV that are left out, or cut off" {
	sed -E '2~50s/[0-9]+$//' times.csv >gaps.csv
	run -1 lowskid tail gaps.csv --unit ns --fail-over p99=1s
	run -0 lowskid tail gaps.csv --unit ns --fail-over p97=1s
	run -1 lowskid tail - --unit ns --fail-over p50=1s < <(head -c -15 times.csv)
	[[ $output == *"cut short"* ]]
	run -0 lowskid tail - --unit ns --fail-over max=1s < <(head -c -1 times.csv)
}

@test "--time keeps the messages that began in the range that report would take" {
	local range
	range=$(lowskid report pipeline.data --time 500ms,800ms | grep -o -- '--time [0-9.,]*[0-9]')
	run -0 --separate-stderr pipeline --time 500ms,800ms
	[[ $stderr == *"$range"* ]]
	holds '.messages == 3000 and .slow == 15 and .slow_messages[0].id == 5900' <<<"$output"
	lowskid diff pipeline.data pipeline.data --by stage --time 500ms,800ms --format json |
		holds '.before.messages == 3000 and .after.messages == 3000'
	run -1 pipeline --time 8s,9s
	[[ $output == *"no messages within --time 8s,9s"* ]]
}

@test "no option is accepted and ignored" {
	local words reason
	echo 'main;work 5' >stacks
	while IFS='|' read -r words reason; do
		# shellcheck disable=SC2086
		run lowskid $words
		echo "$words: $output"
		[[ $status == [12] && $output == *"$reason"* ]]
	done <<-'EOT'
		tail pipeline.data --times a,b|--times is for CSV
		tail pipeline.data --unit ns|--unit is for CSV
		tail pipeline.data -p 101,102,7|no stamps of process 7
		tail pipeline.data --table stages --table slow|give it once
		tail pipeline.data --flame - --format json|--flame - takes standard output
		tail pipeline.data --table histogram --over 1us|that table covers all messages
		tail times.csv --unit ns -p 1|-p is for captures
		tail times.csv --unit ns --time 1s,2s|--time is for captures
		tail times.csv --unit ns --symfs .|--symfs is for a capture
		tail times.csv --unit ns --start recv|--start goes with --durations
		tail times.csv --unit ns --date-format %T|fits --date-format
		diff pipeline.data pipeline.data --tags a|--tags is for CSV
		diff times.csv times.csv --unit ns -p 1|-p is for captures
		diff stacks stacks --limit 1 --format json|--limit is for text
		diff stacks stacks --children --format folded|--children is for tables
		diff stacks stacks --inline|leave out --inline
		diff stacks stacks --symfs .|leave out --symfs
		diff stacks stacks -e cycles -e branches|give it once
	EOT
}

@test "a large value and a period are named" {
	awk 'BEGIN {
		print "bytes,start_ns,end_ns"
		for (i = 1; i <= 4000; i++) {
			bytes = int(60 * 4001 / (i * i * 7919 % 4001 + 1))
			print bytes "," i * 90000 "," i * 90000 + 300 + bytes
		}
	}' | lowskid tail - --percentile 99 --format json |
		holds '[.shared[] | [.kind, .tag]] == [["large", "bytes"]] and
			(.shared[0] | .slow == 40 and .typical == 0 and .value == 7274)'
	# Messages that are missing do not shift the turns of the others.
	awk 'BEGIN {
		print "id,latency_ns"
		for (i = 1; i <= 4000; i++)
			if (i % 777)
				print i "," (i % 64 == 5 || i == 1000 ? 9000 : 500 + i % 7)
	}' | lowskid tail - --over 5us --format json |
		holds '[.shared[] | [.name, .slow, .typical]] == [["it is every 64th message", 63, 0]]'
}

# ROWS 'AWK' OPTION...: the statements set ns, and may change size and gap, for the message i.
shared_of() {
	awk "BEGIN {
		srand(1)
		print \"size,start_ns,end_ns\"
		for (i = 1; i <= $1; i++) {
			size = int(1000 * rand())
			gap = int(1000 + 100000 * rand())
			ns = 500 + int(50 * rand())
			$2
			now += gap
			printf \"%d,%.0f,%.0f\\n\", size, now, now + ns
		}
	}" | lowskid tail - --format json "${@:3}"
}

@test "so are the start of the run, a period in time, and a tag that latency grows with" {
	shared_of 100000 'if (i <= 12) ns = 9000' --over 5us |
		holds '[.shared[] | [.kind, .value, .slow, .typical]] == [["start", 12, 12, 0]]'
	shared_of 20000 'if (now + gap > due) { ns = 9000 * (due > 0); due = now + gap + 2e7 } ns += 500' --over 5us |
		holds '[.shared[].kind] == ["timer"] and (.shared[0].ns / 2e7 - 1 | fabs) < 0.01 and
			any(.verdict[]; startswith("Slow messages come about every 20."))'
	shared_of 20000 'ns += 3 * size; if (rand() < 0.002) ns += 50000' --over 20us |
		holds '[.shared[] | [.kind, .tag]] == [["grows", "size"]] and (.shared[0].ns - 3 | fabs) < 0.1'
	# A tag and the latency that both drift have nothing to do with each other.
	shared_of 20000 'size = i; ns += i / 10; if (rand() < 0.002) ns += 50000' --over 20us |
		holds '.shared == []'
}

@test "of the traits that explain the same messages, one is named" {
	shared_of 20000 'gap = 50000; size = i % 200; if (size == 7) ns = 9000' --over 5us |
		holds '[.shared[].name] == ["size is 7"]'
	shared_of 20000 'gap = 50000; if (i % 200 == 7) ns = 9000' --over 5us |
		holds '[.shared[].kind] == ["period"]'
}

@test "each stall is a culprit, and --message gives the slowest with its samples" {
	pipeline | holds '(.culprits | length) == 100 and all(.culprits[]; .victims == 0) and
		([.culprits[] | [.id % 1000, .stage, .kind]] | unique) == [[100, "decode", "fault"],
		[300, "book", "preempted"], [500, "risk", "blocked"], [700, "book", "cache"],
		[900, "send", "unexplained"]] and all(.slow_messages[]; .culprit == .id)'
	pipeline --message slowest | holds '(.id | tonumber) % 1000 == 900 and .culprit.id == (.id | tonumber)'
	pipeline --message 700 | holds '[.samples[] | [.stage, .samples]] == [["book", 4]] and
		.samples[0].where == .culprit.where and (.culprit.call_path | startswith("cold_walk"))'
}

@test "names from a file stay text" {
	sed $'1s/book/bo\033[2Jok/; s/cancel/=cmd()/' times.csv >hostile.csv
	lowskid tail hostile.csv --unit ns --percentile 99 >out 2>&1
	run -1 grep -q $'\033' out
	lowskid tail hostile.csv --unit ns --table slow --format csv >out
	run -1 grep -q ',=cmd' out
}

@test "a capture that is cut short still gives its messages, and passes no gate" {
	fake-pipeline long.data 100000
	head -c $(($(stat -c %s long.data) * 2 / 3)) long.data >cut.data
	lowskid tail - --format json <cut.data | holds '.messages > 10000 and .messages < 100000'
	run -1 lowskid tail cut.data --fail-over p50=1s
}

@test "diff finds the stage that changed, and only that" {
	lowskid diff times.csv <(table_write 100) --unit ns --format json | holds '
		(.rows[] | select(.stage == "book" and .percentile == "p50") |
			.verdict == "slower" and .change_ns == 100 and (.low_ns | number) < 100 and .high_ns > 100) and
		all(.rows[] | select(.stage == "send"); .verdict != "slower" and .verdict != "faster")'
	lowskid diff pipeline.data times.csv --unit ns --format json |
		holds 'any(.rows[]; .stage == "risk" and .verdict == "only before")'
	run -2 lowskid diff times.csv
}

@test "diff shows the maximum, and says how many messages a percentile needs" {
	local needed
	head -n 501 times.csv >few.csv
	lowskid diff few.csv few.csv --unit ns --format json >few.json
	holds '[.rows[] | select(.stage == "(whole)" and .percentile == "max") | .before_ns] ==
		['"$(awk -F, 'NR > 1 { print $6 - $3 }' few.csv | sort -n | tail -n 1)"']' few.json
	needed=$(jq '.rows[] | select(.stage == "(whole)" and .percentile == "p99.9") | .needed' few.json)
	lowskid diff few.csv few.csv --unit ns | grep 'p99.9 .*too few messages; it needs about'
	for rows in "$((needed * 3 / 4))":'too few messages' "$needed":'no clear change'; do
		awk -v rows="${rows%:*}" 'BEGIN {
			print "id,latency_ns"
			for (i = 1; i <= rows; i++)
				print i "," 500 + i * 7919 % 1009
		}' >rows.csv
		lowskid diff rows.csv rows.csv --format json | holds '[.rows[] |
			select(.stage == "(whole)" and .percentile == "p99.9").verdict] == ["'"${rows#*:}"'"]'
	done
}
