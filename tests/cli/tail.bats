#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# tail and diff. tests/tools/fake-pipeline.c says what is planted in the capture.

bats_require_minimum_version 1.5.0
load ../support/json

# table_write EXTRA: each 100th message is a cancel with 40 us more in book, and all have EXTRA ns.
table_write() {
	awk -v extra="$1" 'BEGIN {
		print "id,type,recv,decode,book,send"
		for (i = 0; i < 4000; i++) {
			t = 5000000 + i * 100000
			book = t + 200 + 900 + i * 37 % 101 + extra + (i % 100 == 50) * 40000
			printf "%d,%s,%d,%d,%d,%d\n", i + 1, i % 100 == 50 ? "cancel" : "add", t, t + 200,
				book, book + 300
		}
	}'
}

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

# reads_as_times OPTION...: standard input gives what times.csv does.
reads_as_times() {
	local essence='{messages, percentiles_ns, stages, shared, slow_messages}'
	diff <(jq "$essence" times.json) \
		<(lowskid tail - --percentile 99 --format json "$@" | jq "$essence")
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

@test "the tag and the code that the slow messages share are named, and nothing else" {
	pipeline | holds '[.shared[] | [.tag, .value, .slow, .typical]] == [["instrument", 99, 20, 0]]
		and [.samples[] | [.stage, .symbol, .slow_samples, .significant]] ==
		[["book", "cold_walk", 80, 1]]'
	lowskid tail pipeline.data --over 10us | grep -q '^- Slow book stages miss L3 at cold_walk'
}

@test "the slowest 0.1% are slow by default" {
	lowskid tail --format json -i pipeline.data |
		holds '.slow == 20 and .stages[0].name == "send" and .percentiles_ns."p99.9" < 60000'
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
	pipeline --flame - | grep -q '<svg'
	run -1 lowskid tail times.csv --flame none.svg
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
	run -0 lowskid tail times.csv --fail-over p99=2us --fail-over send:max=300ns
	run -1 lowskid tail times.csv --fail-over p99.9=5us
	[[ $output == *"p99.9=5us is exceeded: it is 41.5 us"* ]]
	run -1 lowskid tail times.csv --fail-over nowhere:p50=1s
	run -2 lowskid tail times.csv --fail-over p99.9=5
}

@test "CSV is read in the forms that spreadsheets save" {
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' times.csv; } | reads_as_times
	tr '\n' '\r' <times.csv | reads_as_times
	tr , '\t' <times.csv | iconv -t UTF-16 | reads_as_times
	{ printf 'sep=;\nLatency;;;;;\n\n' && tr , ';' <times.csv && echo 'Total;;1;2;3;4'; } |
		reads_as_times
	sed '1a ,,ns,ns,ns,ns' times.csv | sed -E 's/^[0-9]+/&.0/' | reads_as_times
	awk -F, -v OFS=, '{ print $6, $2, $4, $5, $3, $1 }' times.csv | reads_as_times
	sed -E 's/[^,]+/ "&" /g; s/$/,,/' times.csv | reads_as_times
	sed -E 's/([0-9]+)([0-9]{3})([0-9]{3})/"\1,\2,\3"/g' times.csv | reads_as_times
	tr , ';' <times.csv | sed -E 's/([0-9]{4,})([0-9]{3})/\1,\2/g' | reads_as_times --unit us
	awk -F, -v OFS=, 'NR > 1 { for (i = 3; i <= 6; i++) $i = sprintf("1712345678%09d", $i) } 1' \
		times.csv | reads_as_times
}

@test "32-bit TSC values may wrap, signed or not" {
	local lowest
	for lowest in 0 -2147483648; do
		# The wrap falls inside the 2,051st message, a slow one.
		awk -F, -v OFS=, -v lowest="$lowest" 'NR > 1 {
			for (i = 3; i <= 6; i++)
				$i = sprintf("%.0f", ($i * 2 + 2^32 - 420020000) % 2^32 + lowest)
		} 1' times.csv | reads_as_times --unit 2GHz
	done
}

@test "times of day and units in headings are understood" {
	printf 'in,out\n2024-01-02T23:59:59.999999900Z,2024-01-03T01:00:00.000000150+01:00\n' |
		lowskid tail - --format json | holds '.percentiles_ns.max == 250'
	printf 'in (us),out (us)\n10.5,12.25\n' | lowskid tail - --format json |
		holds '.percentiles_ns.max == 1750'
}

@test "CSV that cannot be trusted is refused with the line and the fix" {
	run -1 lowskid tail - < <(sed '2500s/,[0-9]*$/,soon/' times.csv)
	[[ $output == *"line 2500 has 'soon' for send"* ]]
	run -1 lowskid tail - <<<$'a,b\n1.71235E+18,1.71235E+18'
	[[ $output == *"lost their last digits"* ]]
	run -1 lowskid tail - <<<$'a,b\n"1,234","2,345"'
	[[ $output == *"give --decimal"* ]]
	run -1 lowskid tail - <<<$'a,b,c\n500,30,900\n510,35,700'
	[[ $output == *"on line 2, b is before a"* ]]
	run -2 lowskid tail times.csv --unit tsc
	run -1 lowskid tail - </dev/null
}

@test "names from a file stay text" {
	sed $'1s/book/bo\033[2Jok/; s/cancel/=cmd()/' times.csv >hostile.csv
	lowskid tail hostile.csv --percentile 99 >out 2>&1
	run -1 grep -q $'\033' out
	lowskid tail hostile.csv --table slow --format csv >out
	run -1 grep -q ',=cmd' out
}

@test "a capture that is cut short still gives its messages" {
	fake-pipeline long.data 100000
	head -c $(($(stat -c %s long.data) * 2 / 3)) long.data | lowskid tail - --format json |
		holds '.messages > 10000 and .messages < 100000'
}

@test "diff finds the stage that changed, and only that" {
	lowskid diff times.csv <(table_write 100) --unit ns --format json | holds '
		(.rows[] | select(.stage == "book" and .percentile == "p50") |
			.verdict == "slower" and .change_ns == 100 and .low_ns < 100 and .high_ns > 100) and
		all(.rows[] | select(.stage == "send"); .verdict != "slower" and .verdict != "faster")'
	lowskid diff pipeline.data times.csv --format json |
		holds 'any(.rows[]; .stage == "risk" and .verdict == "only before")'
	run -2 lowskid diff times.csv
}
