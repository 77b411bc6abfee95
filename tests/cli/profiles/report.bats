#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/asan
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "report: each event has its own rows and percentages" {
	fake-capture troubled lowskid.data
	lowskid report --format json | jq_true '.samples == 5 and .unresolved == 1 and
		[.rows[] | [.event, .symbol, .dso, .samples, .percent]] == [
			["cycles:ppp", "work", "[kernel]", 3, 75],
			["cycles:ppp", "[unknown]", "[kernel]", 1, 25],
			["cpu-clock", "nic_poll", "[nic]", 1, 100]]'
	run -0 --separate-stderr lowskid report --sort comm,tid --format csv
	[ "${lines[0]}" = event,percent,samples,period,comm,tid ]
	[ "${lines[1]}" = cycles:ppp,100,4,4000,worker,7 ]
	[[ ${stderr:?} == *"12 samples lost"* ]]
}

@test "report: the header says how far to trust it" {
	fake-capture troubled lowskid.data
	header=$(lowskid report | tr -s ' \n' ' ')
	for phrase in 'was emulated' '20.0% are not precise' '80.0% of stacks are not whole' \
		'kernel stacks and frame pointers cost one interrupt per sample' '20.0% of samples are unresolved' \
		'12 samples lost' '2 pauses in sampling, throttled' '1 record of mappings' 'would not stop interrupting'; do
		[[ $header == *"$phrase"* ]]
	done
	lowskid report --format json | jq_true '.emulated and .lost == 12 and .losses.throttles == 2 and
		.losses.sideband == 1 and .stacks.truncated == 4 and .status == ["stuck"]'
}

@test "report: a limit cuts text and never JSON" {
	fake-capture troubled lowskid.data
	lowskid report --limit 1 | grep -F '... and 1 more'
	lowskid report --format json | jq_true '.rows | length == 3'
}

@test "a file can be an argument, an option or a pipe" {
	fake-capture troubled a.data
	lowskid report a.data >expected
	grep -w work expected
	lowskid report -i a.data | cmp - expected
	lowskid report - <a.data | cmp - expected
	lowskid report -i - < <(cat a.data) | cmp - expected
}

@test "a cut file gives what it has, and says so" {
	fake-capture troubled whole.data
	head -c -10 whole.data >lowskid.data
	run -0 --separate-stderr lowskid report --format json
	[[ ${stderr:?} == *"lowskid.data is cut short"* ]]
	jq_true '.samples == 5 and .lost == 10 and (.damage | contains("cut short"))' <<<"$output"
}

@test "what is not a capture is a failure that says why" {
	: >empty
	echo 'this is some other file' >text
	for command in report flame dump; do
		run -1 lowskid "$command"
		[[ $output == *"cannot open lowskid.data"*"lowskid record"* ]]
		run -1 lowskid "$command" empty
		[[ $output == *"is empty"* ]]
		run -1 lowskid "$command" text
		[[ $output == *"not a capture"* ]]
		run -1 lowskid "$command" .
	done
}

@test "wrong calls have status 2" {
	fake-capture names lowskid.data
	run -2 lowskid report --sort symbol,size
	[[ $output == *"not 'size'"* ]]
	run -2 lowskid report --sort symbol,
	run -2 lowskid report --format xml
	run -2 lowskid report --symfs nowhere
	run -2 lowskid report lowskid.data lowskid.data
	run -2 lowskid flame --format json
	run -2 lowskid dump --only nothing
}

@test "what the capture cannot answer is refused" {
	fake-capture names flat.data
	run -1 lowskid report --children flat.data
	[[ $output == *"record with -g"* ]]
	fake-capture troubled lowskid.data
	run -1 lowskid report --callers absent
	run -1 lowskid flame -e cycle
	fake-capture kernel none.data
	run -1 lowskid flame -o none.svg none.data
	[ ! -e none.svg ]
}

@test "flame: one event at a time, marked where it is not whole" {
	fake-capture troubled lowskid.data
	run -0 --separate-stderr lowskid flame --format folded
	[ "$output" = $'[truncated];[kernel] 1\n[truncated];work 3' ]
	[[ ${stderr:?} == *"flame -e cycles:ppp"* ]]
	run -0 --separate-stderr lowskid flame --format folded -e cpu-clock --by tid
	[ "$output" = 'worker/7;kthread;work;nic_poll 1' ]
	lowskid flame -o out.svg
	grep -F 'work (3 samples, 75.00%)' out.svg
	grep 'was emulated' out.svg
}

@test "names stay text in every format" {
	fake-capture names lowskid.data
	for call in 'report -s comm,symbol' 'report -s comm,symbol --format json' \
		'report -s comm,symbol --format csv' 'flame --by comm' 'flame --by comm --format folded' \
		dump 'dump --format json' 'dump --format csv'; do
		read -ra words <<<"$call"
		lowskid "${words[@]}" >out
		grep -F 'x1b[2J' out
		run -1 env LC_ALL=C grep -q $'[\033\377]' out
	done
	[ "$(lowskid flame | grep -c '<script\|]]>')" -eq 2 ]
	lowskid report --format csv | grep -F ",\"'=cmd|\"\"a\"\",b;c\","
	lowskid flame --format folded | grep -Fx '=cmd|"a",b:c 1'
}

@test "dump: every kernel event, with its fields" {
	fake-capture kernel lowskid.data
	lowskid dump --format json | jq_true -s '([.[].type] | unique | length) == 23 and
		any(.[]; .type == "irq_entry" and .name == "eth0") and
		any(.[]; .type == "switch" and .tid == 1 and .next_pid == 8 and .next_tid == 9) and
		any(.[]; .type == "fault_entry" and .tid == 9 and .ip == "0xabc")'
	[ "$(lowskid dump | wc -l)" -eq 23 ]
	[ "$(lowskid dump --format csv | wc -l)" -eq 24 ]
	run -0 --separate-stderr lowskid dump --only samples,lost
	[ -z "$output" ]
	lowskid dump --header | jq_true '.irqs."1" == "eth0"'
}

@test "dump: stamps fall in among the events" {
	fake-capture stamps lowskid.data
	lowskid dump --format json | jq_true -s '[.[].type] == ["stamp", "irq_entry", "stamp", "irq_exit"] and
		(.[2] | .comm == "engine" and .stage == "match" and .message == "18446744073709551615")'
}

@test "memory does not grow with the file" {
	skip_under_asan
	fake-capture large lowskid.data
	# The records unpack to 800 MB.
	(ulimit -v 100000 && lowskid report --format json) | jq_true '.samples == 1000000'
}
