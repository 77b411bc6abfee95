#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What a user of perf types works, or is answered with what does.
# shellcheck disable=SC2016,SC2154 # Those in quotes are jq's, awk's and the inner shell's, and bats sets stderr.

bats_require_minimum_version 1.5.0
load ../support/json
load ../support/unprivileged

setup_file() {
	unprivileged_prepare bottlenecks callers
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

@test "report takes perf's options" {
	lowskid record -N -- bottlenecks pointer_chasing 60
	[ "$(lowskid report --stdio -n)" = "$(lowskid report)" ]
	lowskid report -d bottlenecks -c bottlenecks --format json | holds 'all(.rows[]; .dso == "bottlenecks")'
	lowskid report --header | grep -E '^Command +lowskid record'
	lowskid report --no-demangle --format json | holds '.rows[0].symbol | test("^_ZN.*8sum_list")'
	run -1 lowskid report -k "$(command -v bottlenecks)"
	[[ $output == *"--vmlinux takes the uncompressed vmlinux"* ]]
	run -2 lowskid report -g folded
	[[ $output == *'flame --format folded'* ]]
}

@test "a hierarchy's parts add up to the row above them" {
	lowskid record -N -- bottlenecks pointer_chasing 60
	lowskid report --hierarchy --sort comm,dso --limit 0 | tr -d , | awk '
		$1 == "100.00%" && !whole { whole = $2; next }
		whole { parts += $2 }
		END { exit !(whole > 50 && parts == whole) }'
}

@test "the keys cpu and time agree with the filters" {
	local cpu from until

	lowskid record -N -- callers 200000
	lowskid report --sort cpu --format json >cpus.json
	cpu=$(jq '.rows[0].cpu' cpus.json)
	lowskid report -C "$cpu" --format json | holds ".samples == $(jq '.rows[0].samples' cpus.json)"
	lowskid report --sort time --time-quantum 20ms --format json >times.json
	holds '(.rows | length) > 2 and ([.rows[].ns] | . == sort) and ([.rows[].samples] | add) == .samples' times.json
	read -r from until < <(jq -r '.rows[1].ns | "\(. / 1e9) \((. + 2e7) / 1e9)"' times.json)
	lowskid report --time "$from,$until" --format json |
		holds "(.samples - $(jq '.rows[1].samples' times.json) | fabs) <= 1"
}

@test "record takes -F max, -z and -q" {
	run -0 --separate-stderr lowskid record -N -q -z -F max -e cpu-clock:u -- callers 20000
	[[ $stderr != *'running as'* && $stderr != *wrote* ]]
	lowskid dump --header | holds '(.events[0].period | number) < 250000'
}

@test "with -D -1, only what lies between enable and disable is sampled" {
	mkfifo -m 666 control ack
	lowskid record -N -D -1 --control fifo:control,ack -- bash -c '
		tell() { echo "$1" >control && read -r -d "" answer <ack && [[ $answer == ack* ]]; }
		bottlenecks divider 5000 && tell enable && bottlenecks dependency_chain 5000 &&
		tell disable && bottlenecks stride 20 && tell ping && tell enable && callers 50000'
	lowskid report --format json | holds '[.rows[].symbol] | any(contains("hash_text")) and any(. == "leaf") and
		all(test("bucket_keys|sum_matrix") | not)'
	lowskid report | grep '^Paused'
}

@test "stop ends the recording, and a control that cannot work is refused" {
	mkfifo -m 666 control
	lowskid record -N --control fifo:control -- sh -c 'callers 20000; echo stop >control; exec sleep 100'
	lowskid report --format json | holds '.rows[0].symbol == "leaf"'
	run -2 lowskid record -D -1 -- true
	[[ $output == *--control* ]]
	run ! lowskid record --control fifo:missing -- touch ran
	[[ $output == *mkfifo* && ! -e ran ]]
}

@test "stat -x has perf's columns" {
	lowskid stat -d -x ';' -e task-clock,page-faults -- callers 20000 >ours
	perf stat -x ';' -o theirs -e task-clock,page-faults:u -- "$(command -v callers)" 20000
	[ "$(awk -F ';' '{ print NF, $2 }' ours | head -n 2)" = "$(grep ';' theirs | awk -F ';' '{ print NF, $2 }')" ]
	awk -F ';' '$3 == "task-clock" && ($1 * 1e6 / $4 - 1) ^ 2 < 0.01 && $5 == 100 { found = 1 } END { exit !found }' ours
	run -2 lowskid stat -M TopdownL2 -- true
	[[ $output == *'lowskid topdown -l2'* ]]
}

@test "perf's other commands lead to ours" {
	lowskid record -- callers 20000
	lowskid archive -o sent
	[ -s sent/lowskid.data ]
	run -2 lowskid script
	[[ $output == *'lowskid dump'* ]]
	run -1 lowskid c2c report
	[[ $output == *"this is 'lowskid mem --shared'"*'has a data address'* ]]
	run -1 lowskid mem report
	[[ $output == *'has a data address'* ]]
	run -0 lowskid mem record --help
	[[ $output == *'lowskid record [OPTION]'* ]]
}
