#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# top on this machine, as an ordinary user.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/terminal
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare callers engine
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

teardown() {
	terminal_stop
}

top_start() {
	local user=()

	((EUID)) || user=(setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups)
	terminal_start "${user[@]}" "$SHARED/bin/lowskid" top "$@"
}

# PAGES: the faults that top counts in a program that touches so many, in 300 steps over 3 s.
faults_count() {
	lowskid top -d 0.5 -e page-faults:u -c 1 --format json -- /usr/bin/python3 -S -c "if True:
		import mmap, time
		pages = mmap.mmap(-1, 4096 * 3000)
		for page in range($1):
			pages[4096 * page] = 1
			page % 10 or time.sleep(0.01)" | jq -s '{intervals: length, samples: map(.rows[].samples) | add}'
}

@test "top: without a terminal, each sample is in one interval's table" {
	few=$(faults_count 1 | jq .samples)
	faults_count 3000 | holds ".intervals >= 3 and (.samples - $few - 3000 | fabs) < 20"
	run -3 lowskid top -- sh -c 'callers 20000; exit 3'
	[[ $output == *'Lost since the start: nothing'*' leaf'* ]]
}

@test "top: frozen, it shows the figures of the capture that it saves, long after the start" {
	top_start -g -d 0.5 --keep 3s --over 1ms -- engine 1000000000
	shows '^Live: the last'
	# By then the mappings and the stamper's description have left the history.
	sleep 6
	shows '^Latest slow: [0-9]+, [0-9.]+ ms, in parse: blocked'
	shows '^  at .*from parse \(engine.c:'
	press f
	shows '^Frozen: the last [23]\.[0-9] s'
	press w
	shows '^Wrote top.data'

	lowskid report top.data --format json >report.json
	holds '.rows[0].symbol == "parse" and .lost == 0' report.json
	diff <(shown_rows | cut -d ' ' -f 2 | head -n 5) <(jq '.rows[:5][].samples' report.json)
	lowskid tail top.data --over 1ms --format json >tail.json
	holds '.causes[0].name == "blocked"' tail.json
	screen | tr -d , | grep "^$(jq .messages tail.json) messages"
	screen | grep "^Latest slow: $(jq -r '.slow_messages | max_by(.at_ns).id' tail.json),"

	press f
	shows '^Live'
	press M Enter
	shows '^Message [0-9]+'
	press q q q
	shows '^exit 0$'
	run -1 pgrep -x -f 'engine 1000000000'
}

@test "top: a function that has stopped fades" {
	# The second program is one that cannot have had a sample before the pause, as the shell can.
	top_start -d 0.5 -- sh -c 'timeout 2 callers 1000000000; sleep 3; timeout 1 md5sum /dev/zero; sleep 60'
	shows ' leaf$'
	shows ' md5sum '
	sleep 1.5
	live=$(shown_rows | awk '$4 == "leaf" { print $1 }')
	press f
	shows '^Frozen'
	jq_true -n "$live < 0.75 * $(shown_rows | awk '$4 == "leaf" { print $1 }')"
}

@test "top: the command's output waits until the end, and so does the last screen" {
	top_start -- sh -c 'echo said-by-it; read -r key; callers 20000; exit 3'
	shows '^Ended'
	shows ' leaf$'
	run -1 grep said-by-it <(screen)
	press q
	shows '^said-by-it'
	shows '^exit 3$'
}

@test "top: an interrupt ends it and the command, and so does a reader that leaves" {
	top_start -- callers 1000000001
	shows '^Live'
	press C-c
	shows '^exit 0$'
	lowskid top -d 0.5 -- callers 1000000001 | head -n 1 | grep '^Up to'
	run -1 pgrep -x -f 'callers 1000000001'
}

@test "top: wrong calls" {
	run -2 lowskid top -d 0.1 -- true
	[[ $output == *'seconds from 0.5 to 3600'* ]]
	run -2 lowskid top -o - -- true
	[[ $output == *'give -o a file'* ]]
	run ! lowskid top -- ./nonesuch
	[[ $output == *nonesuch* ]]
}
