#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Kernel events, against ftrace and against a program that does known things.

load ../support/guest

guest_main() {
	local tracing=/sys/kernel/tracing

	echo x86-tsc >$tracing/trace_clock
	echo 0 >$tracing/options/irq-info
	printf '%s\n' 'irq:*' 'irq_vectors:*' sched:sched_switch tlb:tlb_flush >$tracing/set_event
	step record lowskid record --no-samples --off-cpu -K default,syscall -- kernel-events all 20
	echo 0 >$tracing/tracing_on
	cat $tracing/trace >ftrace.txt
	cat /proc/interrupts >interrupts.txt
}

setup_file() {
	guest_run guest_main
	cd "$BATS_FILE_TMPDIR" || return
	cp record.out known.json
	lowskid dump --only kernel --format json | jq -s . >events.json
	sed -En 's/.*\[0*([0-9]+)\] +([0-9]+): ([a-z_]+): (.*)/\1 \2 \3 \4/p' ftrace.txt |
		jq -R 'split(" ") | {cpu: (.[0] | tonumber), time: (.[1] | tonumber), name: .[2],
			text: .[3]}' | jq -s . >ftrace.json
}

# known FILTER FILE: as holds, with the program's own account as $known.
known() {
	holds "$(<known.json) as \$known | $1" "$2"
}

# Prints how many events of each name each CPU had between its markers.
between_markers() {
	jq -S --slurpfile ftrace ftrace.json '
		($ftrace[0] | map(select(.name == "tracing_mark_write")) | group_by(.cpu) |
			map(map(.time))) as $marks |
		map(select(.time > $marks[.cpu][0] and .time < $marks[.cpu][1]) | "\(.name) on \(.cpu)") |
		group_by(.) | map({(.[0]): length}) | add'
}

@test "interrupt and switch counts equal ftrace's between two markers" {
	step_gave record 0
	# perf_event cannot see irq_work.
	jq --arg driver "$RIG_DRIVER" 'map(select(.name | test("^(sched_switch|.*irq.*_(entry|exit)|(local_timer|reschedule|call_function.*)_(entry|exit))$")) |
		select(.name | startswith("tasklet") | not) |
		select($driver == "module" or (.name | startswith("irq_work") | not)) |
		.name |= (sub("^sched_|^local_"; "") | sub("_handler"; "")))' ftrace.json |
		between_markers >theirs.json
	jq 'map(select(.type | test("^(switch|(irq|softirq|vector)_(entry|exit))$")) |
		.name = (.name as $name | .type | sub("vector"; $name // "")))' events.json |
		between_markers >ours.json
	diff theirs.json ours.json
	holds '."switch on 0" >= 40 and ."timer_entry on 1" > 10 and
		([to_entries[] | select(.key | startswith("irq_entry")).value] | add) > 0' ours.json
}

@test "device interrupts have the names that /proc/interrupts gives them" {
	jq -r 'map(select(.type == "irq_entry") | "\(.irq) \(.name)") | unique[]' events.json >names
	[ -s names ]
	while read -r number name; do
		grep -E "^ *$number:.* $name\$" interrupts.txt
	done <names
}

@test "TLB shootdowns are as many as ftrace's, and are named with their sender" {
	local theirs

	# Of the 20, the poller misses one whenever the load balancer's thread has just preempted it.
	theirs=$(grep -Ec -- "-$(jq .poller known.json) +\[001\].* reason:remote shootdown" ftrace.txt)
	lowskid offcpu --table interrupts --format json -p "$(jq .main known.json)" |
		jq '.interrupts | map(select(.cpu == 1 and .kind == "shootdown"))' >shootdowns.json
	holds "(map(.count) | add) == $theirs" shootdowns.json
	holds 'any(.count >= 15 and .name == "TLB shootdown interrupt from kernel-events")' shootdowns.json
}

@test "page faults have their address and their duration" {
	# shellcheck disable=SC2016 # The variables are jq's.
	known 'map(select(.address == $known.page and .tid == $known.main)) |
		map(.type) == [range(20) | "fault_entry", "fault_exit"] and
		([range(20) as $i | .[2 * $i + 1].time - .[2 * $i].time] | min > 0)' events.json
}

@test "wake-ups have their waker, or say that an interrupt did it" {
	# Under PREEMPT_RT, a thread ends an ordinary task's sleep.
	known 'map(select(.type == "wakeup")) |
		(map(select(.woken == $known.waiter and .waker == $known.main and
			(.new or .from_irq | not))) | length | . >= 18 and . <= 25) and
		(map(select(.woken == $known.main and (.from_irq or .comm == "ktimers/0"))) |
			length >= 20)' events.json
}

@test "migrations say from where to where" {
	known 'map(select(.type == "migrate" and .moved == $known.main) | [.from_cpu, .to_cpu]) |
		.[-4:] == [[0, 1], [1, 0], [0, 1], [1, 0]]' events.json
}

@test "system calls come on request" {
	known 'map(select(.tid == $known.main and .number == 110).type) ==
		[range(20) | "syscall_entry", "syscall_exit"]' events.json
}

@test "offcpu gives a known sleep, by its stack" {
	lowskid offcpu --format json >offcpu.json
	known '.waits | map(select(.tid == $known.main and (.stack // "" | contains(";nap;")))) |
		(map(select(.state == "blocked" and .reason == "sleep")) |
			(map(.count) | add) == 20 and all(.stack | test(";(__)?schedule$"))) and
		(map(.ns) | add | . > 20 * 9e6 and . <= $known.slept_ns)' offcpu.json
}

@test "offcpu gives a known preemption, and who did it" {
	lowskid offcpu --format json >offcpu.json
	known '(.waits | map(select(.tid == $known.poller and .reason == "preempted" and .by == "hog").ns) |
			add > 0.95 * $known.hogged_ns) and
		(.interrupts[] | select(.cpu == 1 and .name == "preempted by hog").ns /
			$known.hogged_ns | . > 0.95 and . < 1.5)' offcpu.json
}
