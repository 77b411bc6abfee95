#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Each command's answer for a known program: on this machine, without root and without the module.
# shellcheck disable=SC2016 # The variables in quotes are jq's and awk's.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare callers two-phases idler engine ping-pong stamper
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

@test "record needs no option, says once what the module would add, and names its driver" {
	run -0 lowskid record -- callers 100000
	[ "$(grep -c 'using perf_event; the module would add' <<<"$output")" -eq 1 ]
	[[ $output == *'running as: lowskid record --driver perf -e '* ]]
	lowskid dump --header | holds '.capture.driver == "perf" and (.command | index("--driver"))'
	lowskid report --format json |
		holds '.driver == "perf" and .samples > 200 and .lost == 0 and
			(.rows[0] | .symbol == "leaf" and .percent > 90)'
}

# COMMAND...: both tools sample one run of it, and each prints "percent function" lines.
shares_take() {
	lowskid record -e cpu-clock:u -c 50021 -- \
		perf record -q -N -B --no-bpf-event -e cpu-clock:u -c 49999 -- "$@" >/dev/null
	lowskid report --comms "$1" --sort symbol --format json |
		jq -r '(.rows | map(.samples) | add) as $all | .rows[] | "\(100 * .samples / $all) \(.symbol)"' >ours
	as_user perf script -F ip,sym |
		awk '{ count[$2]++ } END { for (name in count) print 100 * count[name] / NR, name }' >theirs
}

# LEAST: so many functions have 2% or more under perf, and each is within 2 points here.
shares_agree() {
	awk -v least="$1" 'NR == FNR { ours[$2] += $1; next }
		$1 < 2 || $2 == "[unknown]" { next }
		{ compared++; print $2, $1, ours[$2]; far += ($1 - ours[$2]) ^ 2 > 4 }
		END { exit far || compared < least }' ours theirs
}

@test "function shares are within 2 points of perf's" {
	shares_take two-phases 20 5000000
	shares_agree 2
}

@test "so are those of Debian's sqlite3" {
	shares_take sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n
		where i < 1000000) select count(distinct hex(i * i)) from n'
	shares_agree 3
}

@test "flame splits a leaf 3:1 between its callers, without frame pointers" {
	lowskid record -F 10000 -- callers 400000
	lowskid flame --no-inline --format folded >stacks
	grep -E '^_start;.*;main;rounds_run;caller_heavy;leaf [0-9]+$' stacks
	near "$(awk '/;caller_heavy;leaf / { heavy += $NF } /;leaf / { all += $NF }
		END { print 100 * heavy / all }' stacks)" 75 4
	lowskid report --format json | holds '.stacks.whole > 0.97 * .samples'
}

@test "annotate puts a division's time on it, or with the timer's skid just after it" {
	lowskid record -- two-phases 1 30000000
	lowskid annotate --format json phase_divide | holds '.rows |
		(map(.insn | test("^div")) | index(true)) as $at |
		.[$at].line == 11 and (.[$at:$at + 3] | map(.percent) | add) > 90'
}

@test "stat shows what perf stat shows, with user and system time" {
	lowskid stat --format json -o ours.json -- callers 100000
	as_user perf stat -x , -o theirs.csv -- callers 100000
	holds '[.counters[:4][].event | sub(":u$"; "")] ==
		["task-clock", "context-switches", "cpu-migrations", "page-faults"]' ours.json
	near "$(jq '.counters[3].count' ours.json)" "$(awk -F , '/page-faults/ { print $1 }' theirs.csv)" 8
	# The kernel's two accounts differ by what a hypervisor has taken.
	holds '.user_seconds > 5 * .system_seconds and .user_seconds < 1.1 * .seconds and
		(.counters[0].count / 1e9 / (.user_seconds + .system_seconds) | . > 0.8 and . < 2)' ours.json
}

@test "stat counts switches and migrations, which perf shows a user as 0" {
	lowskid stat --format json -o switches.json -- taskset -c 0 ping-pong 5000
	holds '.counters[1].count | . >= 9998 and . < 16000' switches.json
	(($(nproc) > 1)) || skip 'it needs two CPUs'
	# Each of two threads moves at every 51st of its 10,200 calls.
	lowskid stat --format json -o moves.json -- callers 5100 2
	holds '.counters[2].count | . >= 396 and . <= 410' moves.json
}

@test "offcpu gives a known wait" {
	lowskid record -- idler lock 300
	lowskid offcpu --format json >offcpu.json
	holds '.threads | length == 2 and all(.blocked_ns > 0.25e9 and (.on_cpu_ns | number) < 0.05e9)' offcpu.json
}

@test "tail finds the messages that slept, and in which stage" {
	lowskid record -- engine 2000
	lowskid tail --over 1.9ms --format json >tail.json
	holds '.messages == 2000 and .dropped == 0 and
		([.slow_messages[] | select(.id | tonumber % 250 == 0) | .stage] | length == 8 and unique == ["parse"])' tail.json
	# On a busy machine, one may have waited longer for a CPU.
	holds '[.slow_messages[] | select(.kind == "blocked")] | length >= 6' tail.json
	lowskid tail --message 500 --format json | holds '([.parts[].ns] | add) - .latency_ns | fabs < 1'
}

@test "tail names page faults" {
	run -124 lowskid record -- timeout 0.5 stamper faults 0
	lowskid tail --percentile 10 --format json | holds 'any(.slow_messages[]; .kind == "fault")'
}

@test "explain leads to the hot line" {
	lowskid explain --format json -- callers 200000 >explain.json
	holds 'any(.findings[]; .text | test("at leaf .callers.c:6[3-6]"))' explain.json
	grep -F 'at leaf' explain.html
}

@test "explain tells a wait from work" {
	lowskid explain --format json -- idler lock 500 | holds '.activity == "waiting"'
}
