#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The perf_event driver on this machine: rights, limits, losses, and other users of it.
# shellcheck disable=SC2016 # The variables in quotes are jq's, or the command's own.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare callers many-threads stamper
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

teardown() {
	[ -z "${TARGET-}" ] || pkill -P "$TARGET" || :
}

# COMMAND...: starts it as the user, and leaves its id in $PID.
target_start() {
	as_user "$@" 3>&- &
	TARGET=$!
	until PID=$(pgrep -P $TARGET -x "$1"); do
		kill -0 $TARGET
		sleep 0.02
	done
}

# refused TEXT ARGUMENT...
refused() {
	run ! lowskid "${@:2}" -- touch ran
	echo "$output"
	[[ $output == *"$1"* ]]
	[ -z "$(ls)" ]
}

leaf_leads() {
	lowskid report --format json "$@" | holds '.samples > 100 and .rows[0].symbol == "leaf"'
}

@test "what needs more rights is refused, with the setting that would allow it" {
	paranoid_require
	refused "perf_event_paranoid=0' (it is 2)" record -a
	refused "perf_event_paranoid=0' (it is 2)" stat -C 0
	refused "perf_event_paranoid=1' (it is 2)" record -e cpu-clock:k
	refused "perf_event_paranoid=1' (it is 2)" record -g --kernel-stacks
	refused "perf_event_paranoid=-1' (it is 2)" record -K irq
	refused 'tracepoints need root' stat -e sched:sched_switch
	# The fix is to mount it or to be let in, as the case may be.
	[[ $output == *@('mount -t tracefs none'|'read access to')' /sys/kernel/tracing'* ]]
}

@test "what needs the module is refused, and so is the module itself" {
	refused '--max-rate needs the module' record --max-rate 1000
	refused '--stamp-counters needs the module' record --stamp-counters
	refused '-K smi needs the module' record -K smi
	refused 'module' record --driver module
	refused "takes auto, module or perf" record --driver sep
}

@test "an option that the capture would not use is refused" {
	refused 'no samples to take stacks with' record --no-samples -g
}

@test "another user's process is refused, with the reason" {
	paranoid_require
	run -1 lowskid record -p 1 -- true
	[[ $output == *'process of another user'*'use sudo'* ]]
}

@test "the printed command repeats the capture" {
	lowskid record -- callers 50000 2>log
	lowskid dump --header | jq '[.events, .capture.call_graph, .capture.kernel_events]' >first
	eval "$(sed -n 's/^lowskid: running as: //p' log)"
	lowskid dump --header | jq '[.events, .capture.call_graph, .capture.kernel_events]' | diff first -
	leaf_leads
}

@test "two captures and perf measure one process at once" {
	target_start callers 100000000 2
	lowskid record -o first.data -p "$PID" -- \
		lowskid record -o second.data -p "$PID" -- \
		perf record -q -N -B --no-bpf-event -m 16 -e cpu-clock:u -p "$PID" -- sleep 0.5
	leaf_leads first.data
	leaf_leads second.data
	(($(as_user perf script -F ip,sym | grep -c leaf) > 100))
}

@test "a capture of -p ends when its process does" {
	target_start sleep 1
	run -0 as_user timeout 20 lowskid record --no-samples -p "$PID"
}

@test "a software event's samples are as many as its count, and as perf's" {
	lowskid record -e page-faults:u -c 1 -- callers 1
	as_user perf stat -x , -o theirs.csv -e page-faults:u -- callers 1
	samples=$(lowskid report --format json | jq .samples)
	lowskid dump --header | holds ".counts == [$samples]"
	near "$samples" "$(awk -F , '/page-faults/ { print $1 }' theirs.csv)" 8
}

@test "with a starved reader, stored plus lost is what the kernel counted" {
	run -0 lowskid record -e page-faults:u -c 1 -m 64K -- \
		sh -c 'kill -STOP $PPID; for i in $(seq 100); do callers 1; done; kill -CONT $PPID'
	[[ $output == *'samples were lost to a full ring'* ]]
	count=$(lowskid dump --header | jq '.counts[0]')
	lowskid report --format json | holds ".samples > 0 and .lost > 1000 and .samples + .lost == $count"
}

@test "a loss is in the stream even if its CPU never has another record" {
	[ "$(nproc)" -ge 2 ] || skip 'it needs two CPUs'
	run -0 lowskid record -e page-faults:u -c 1 -m 64K -- taskset -c 0 sh -c 'kill -STOP $PPID
		taskset -c 1 sh -c "for i in \$(seq 100); do callers 1; done"; kill -CONT $PPID'
	lost=$(lowskid report --format json | jq .lost)
	lowskid dump --only lost --format json |
		jq_true -s "map(select(.cause == \"samples\").count) | add | . > 1000 and . == $lost"
}

# The kernel allows each user so much for each CPU, so this is how a machine with many of them is.
@test "rings shrink to the locked memory that there is, and a chosen size is refused" {
	paranoid_require
	ulimit -l 0
	lowskid record -- callers 100000
	leaf_leads
	rm -r ./*
	refused "raise 'ulimit -l'" record -m 64M
}

@test "the limit on open files is raised for lowskid alone, and a hard one is named" {
	(($(ulimit -Hn) > 300 * 8 * $(nproc))) || skip 'the hard limit on open files is too low'
	ulimit -Sn 20
	[ "$(lowskid record -- sh -c 'ulimit -n')" = 20 ]
	ulimit -Sn 256
	target_start callers 100000000 200
	until (($(find /proc/"$PID"/task -maxdepth 1 | wc -l) > 201)); do
		sleep 0.02
	done
	lowskid record -p "$PID" -- sleep 0.3
	lowskid report --sort tid --format json | holds '.rows | length > 10'
	rm -r ./*
	ulimit -n 256
	refused "raise 'ulimit -Hn'" record -p "$PID"
}

@test "the kernel's events and the stamps are on one clock" {
	run -124 lowskid record -- timeout 1 stamper faults 0
	lowskid dump --header | holds '(.clock_error_ns // 0) < 20000'
	# Each is little more than its page fault, so a microsecond would put that outside it.
	for id in 0 5 10 15 20; do
		lowskid tail --message $id --format json | holds '
			([.parts[] | select(.kind == "fault").ns] | add) as $fault |
			$fault > 0 and $fault < .latency_ns'
	done
}

@test "doctor says what perf_event allows, and how to get more" {
	paranoid_require
	lowskid doctor --format json | holds 'any(.checks[]; .name == "perf_event" and .status == "warn" and
		(.fix | contains("perf_event_paranoid=1")))'
}
