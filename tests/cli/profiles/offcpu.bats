#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "offcpu: waits split into blocked and runnable, by stack" {
	fake-waits whole lowskid.data
	lowskid offcpu --format json | jq_true '
		[.waits[] | [.state, .reason, .count, .ns, .max_ns, .stack]] == [
			["blocked", "sleep", 2, 4000, 3000, "futex_wait;__schedule"],
			["runnable", "preempted", 1, 700, 700, "irq_return;__schedule"],
			["runnable", "woken", 2, 400, 200, "futex_wait;__schedule"]] and
		.waits[0].by == "child" and .limits == [] and
		[.threads[] | [.thread, .on_cpu_ns, .blocked_ns, .runnable_ns, .unknown_ns, .switches]] ==
			[["engine", 3900, 4000, 1100, 0, 3], ["child", 9000, 0, 0, 0, 0]]'
}

@test "offcpu: nested interrupts count once, and lowskid's own are a cause" {
	fake-waits whole lowskid.data
	lowskid offcpu --table interrupts --format json | jq_true '
		[.interrupts[] | [.cpu, .kind, .count, .ns]] == [[0, "preempted", 1, 700],
			[0, "interrupt", 1, 400], [0, "interrupt", 1, 100], [0, "interrupt", 1, 30],
			[0, "lowskid", 1, 20]] and
		[.interrupts[1:4][].name] == ["softirq NET_RX", "interrupt 1 (eth0)", "timer interrupt"] and
		(.interrupts[0].percent - 100 * 700 / 4600 | fabs < 1e-6)'
}

@test "offcpu: the flame graph has the thread at the root and the kind of wait at the leaf" {
	fake-waits whole lowskid.data
	run -0 lowskid offcpu --format folded --state runnable
	[ "${#lines[@]}" -eq 2 ]
	[ "${lines[0]}" = 'engine;futex_wait;__schedule;[runnable: woken] 400' ]
	lowskid offcpu --format svg -o waits.svg
	grep -F '[blocked: sleep]' waits.svg
}

@test "offcpu: without stacks it goes by thread and reason, and says how to get them" {
	fake-waits bare lowskid.data
	run -0 --separate-stderr lowskid offcpu --format csv
	[ "${lines[0]}" = thread,pid,tid,state,reason,count,ns,mean_ns,max_ns,by,stack ]
	[ "${lines[1]}" = engine,7,7,blocked,sleep,2,4000,2000,3000,child, ]
	[[ ${stderr:?} == *"record --off-cpu"* ]]
}

@test "offcpu: a wait whose wake-up was not seen is not split" {
	fake-waits partial lowskid.data
	lowskid offcpu --format json | jq_true '[.blocked_ns, .runnable_ns, .unknown_ns] == [3000, 900, 1200]'
	lowskid offcpu | grep -F 'no wake-up was seen'
	fake-waits lossy lowskid.data
	lowskid offcpu --format json -p 7 | jq_true '.lost == 5 and
		[.waits[] | select(.state == "unknown") | [.reason, .ns, .stack]] == [["events lost", 1200, null]]'
}

@test "offcpu: -p and -a choose the threads, whose names stay text" {
	fake-waits whole lowskid.data
	lowskid offcpu --format json -p 9 | jq_true '[.threads[].tid] == [9]'
	lowskid offcpu --format json -a | jq_true '[.threads[].tid] | sort == [7, 8, 9]'
	run -0 lowskid offcpu -a
	[[ $output == *'="hog"\x1b'* ]]
	run -1 lowskid offcpu -p 99
	[[ $output == *"-a shows every task"* ]]
}

@test "offcpu: wrong calls are refused" {
	for words in '--table all' '--state idle' '--format xml' '-a -p 7' '--format svg --table waits'; do
		read -ra arguments <<<"$words"
		run -2 lowskid offcpu "${arguments[@]}"
	done
}
