#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The terminal browser, through tmux. Its figures must be those of the command that it shows.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/terminal

FUNCTION='[.dso, .symbol] | map(values) | join(" ")'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	fake-capture polling lowskid.data
	fake-capture troubled troubled.data
	fake-capture names names.data
	fake-counters own.data 15 cycles
	fake-pipeline pipeline.data 5000
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
	terminal_stop
}

browse() {
	terminal_start lowskid view "$@"
	shows '^\? keys'
}

@test "view: functions, then callers and callees, and back" {
	browse
	shows '^2,000 samples of cpu-clock'
	[ "$(shown_command)" = 'lowskid report' ]
	rows_agree "$FUNCTION"

	press Down Enter
	shows '^Callers and callees of poll$'
	[ "$(shown_command)" = 'lowskid report --callers poll' ]
	diff <(shown_rows | head -n 1) <(command_rows "$FUNCTION")
	press End
	shows '^lowskid report --callees poll$'
	diff <(shown_rows | tail -n 2) <(command_rows "$FUNCTION")

	press Enter
	shows '^Callers and callees of work$'
	press q Escape
	shows '^Functions'
	press q
	shows '^exit 0$'
}

@test "view: a thread, a CPU, an object and a time each filter, and Escape takes them off" {
	browse
	press t
	shows '^Choose a thread'
	rows_agree '"\(.tid) \(.comm)"'
	press Enter
	shows '^1,000 samples of cpu-clock, thread 9$'
	rows_agree "$FUNCTION"

	press t C Enter T 500ms,700ms Enter
	shows '^200 samples of cpu-clock, CPU 0, 0.500000 to 0.700000 s$'
	[ "$(shown_command)" = 'lowskid report --cpu 0 --time 5.500000000,5.699999999' ]
	rows_agree "$FUNCTION"

	press Escape End d
	shows '^250 samples of cpu-clock, in \[nic\]$'
	rows_agree "$FUNCTION"
}

@test "view: a choice narrows the option that it was started with" {
	browse --tid 7,9 --time 0s,800ms
	press t Down Enter T 5.7, Enter
	shows '^100 samples of cpu-clock, thread 7'
	[ "$(shown_command)" = 'lowskid report --tid 7 --time 5.700000000,5.799999999' ]
	rows_agree "$FUNCTION"
}

@test "view: inclusive shares, and a search that keeps the shares of the whole" {
	browse
	press I
	shows '^Inclusive'
	diff <(screen | awk '$1 ~ /%$/ { print $1 + 0, $2 + 0, $5 }') \
		<(eval "$(shown_command) --format json" | jq -r '.rows[] | "\(.inclusive_percent) \(.percent) \(.symbol)"')
	press I / POL Enter
	shows "^Functions with 'POL'"
	[ "$(shown_rows)" = '30.00 600 [kernel] poll' ]
	[[ $(eval "$(shown_command)") == *30.00%*poll* ]]
}

@test "view: source and instructions begin at the hottest, and have annotate's figures" {
	browse own.data
	press a
	shows '^lowskid annotate --all -S '
	shows 'fake-counters\.c:[0-9]+ '
	diff <(shown_rows | sed 's/ >//' | cut -d ' ' -f 1-3) \
		<(command_rows '.address[2:]' | grep -v '^0.00 0 ')
	[[ $(shown_rows) ]]
}

@test "view: slow messages, one's timeline, and its samples" {
	browse --over 19us pipeline.data
	press M
	shows '^The 25 slowest of 5,000 messages'
	diff <(screen | awk '$2 == "us" { print $3, $4 }') \
		<(eval "$(shown_command) --format json" |
			jq -r '.[] | arrays | map(select(.latency_ns?)) | sort_by(-.latency_ns)[] | "\(.id) \(.stage)"' | head -n 20)

	press / ' 2300 ' Enter Enter
	shows '^Message 2300'
	shows 'preempted by hog +1 +40.0 us'
	eval "$(shown_command) --format json" |
		holds '.id == "2300" and (.totals[0] | .name == "preempted by hog" and .ns == 40000)'

	press q / ' 2700 ' Enter Enter Enter
	shows '^Functions'
	rows_agree "$FUNCTION"
	press q
	shows '^Message 2700'
}

@test "view: Tab turns to the next event, and trouble is said on the screen" {
	browse troubled.data
	shows '^Emulated CPU'
	shows '^Some records were lost'
	shows 'samples of cycles:ppp'
	press Tab
	shows 'samples of cpu-clock'
	press i
	shows '^Information'
	shows '12 samples'
}

@test "view: every key is listed, a wrong time is refused, and a small terminal does no harm" {
	browse
	press '?'
	shows '^Tab +the next event'
	shows '^\? h F1'
	press q T soon Enter
	shows "^--time takes one range"
	press M
	shows '^There are no messages'
	terminal resize-window -x 12 -y 3
	press Enter NPage q
	terminal resize-window -x 80 -y 24
	shows '^2,000 samples'
}

@test "view: names cannot steer the terminal" {
	browse names.data
	press t
	shows ' 7  \\x1b\[2J\\xff\\x0a$'
	shows '^Choose a thread'
}

@test "view: the terminal is as it was after a key or a signal" {
	# shellcheck disable=SC2016
	terminal_start sh -c 'trap : INT; before=$(stty -g); lowskid view; lowskid view; [ "$before" = "$(stty -g)" ]'
	shows '^Functions'
	press '?'
	shows '^Keys'
	press C-c
	shows '^Functions'
	press q
	shows '^exit 0$'
}

@test "view: without a terminal, or with nothing to show, it says what to do" {
	run -2 lowskid view
	[[ $output == *'-o FILE.html writes a page'* ]]
	run -1 lowskid view -o none.html --tid 1
	[[ $output == *'use fewer filters'* && ! -e none.html ]]
}

@test "view -o: one file, in which no name is markup" {
	lowskid view -o names.html names.data
	python3 - <<-'EOF'
		import json, re
		page = open("names.html").read()
		data = re.search(r'<script id="data" type="application/json">(.*?)</script>', page).group(1)
		names = json.loads(data)["capture"]["functions"]["names"]
		assert "<" not in data and any("<" in name for name in names), names
		assert not re.search(r"(src|href)=", page)
	EOF
}
