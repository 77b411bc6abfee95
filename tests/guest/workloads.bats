#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Which tasks a capture covers, whom they run as, and what each of several runs is given.

bats_require_minimum_version 1.5.0
load ../support/guest

guest_has_rings() {
	find /proc/[0-9]*/fd -lname '/memfd:lowskid-stamps*' 2>/dev/null | grep -q .
}

# The target's grandchild is there before the capture. So is lowskid, its child.
guest_family() {
	(
		sh -c 'stamper faults 0; exit' &
		await guest_has_rings
		self=$BASHPID
		step family lowskid record -o family.data -e instructions:u -c 211 -K default -p "$self" -- sleep 1
		step family-alone lowskid record -o alone.data -e instructions:u -c 100003 -p "$self" --no-inherit -- sleep 0.2
	)
	pkill -x stamper
}

guest_sudo() {
	cp /etc/group /tmp/group
	echo 'lowskid-test:x:4242:nobody' >>/tmp/group
	mount --bind /tmp/group /etc/group
	mkdir -m 770 /tmp/team && chgrp 4242 /tmp/team
	local -x SUDO_UID=65534 SUDO_GID=65534
	step sudo-stat lowskid stat -o /tmp/team/counts -e instructions:u -- id -G
	echo 5 | step sudo-again lowskid stat -r 2 -e instructions:u -o /dev/null -- cat /dev/stdin
	step sudo-topdown lowskid topdown --per-function -- sh -c 'id -u >/tmp/team/topdown; i=0
		while [ $i -lt 300 ]; do i=$((i + 1)); done'
	step sudo-root lowskid stat --as-root -o /dev/null -e instructions:u -- id -u
	stat -c %u /tmp/team/counts >sudo.owner
	cp /tmp/team/topdown sudo.topdown
}

guest_reruns() {
	local reader=(sh -c 'read -r steps; exec pointer-chase "${steps:-1}"')
	local many=r01d1,r02d1,r04d1,r08d1,r10d1

	# Many, so that the start-up is a small part of each multiplexed set.
	echo 5000000 >steps
	step located lowskid topdown --locate --format json -- "${reader[@]}" <steps
	(ulimit -S -n 500 && step pinned taskset -c 1 lowskid topdown --per-function --locate -- \
		sh -c 'echo "$(ulimit -n) $(grep Cpus_allowed_list /proc/self/status)" >>pinned.runs; exec pointer-chase 1000000')
	step differing lowskid topdown --locate --format json -- \
		sh -c '[ -e /tmp/done ] && exit; : >/tmp/done; exec pointer-chase 3000000'
	seq 3 | step sets lowskid stat --no-multiplex -e "$many" -o /dev/null -- wc -l
	step differing-sets lowskid stat --no-multiplex -e "$many" -- \
		sh -c '[ -e /tmp/once ] && exit; : >/tmp/once; exec known-loop 3000000'
}

guest_main() {
	echo 'main;work 3' >stacks.folded
	step device lowskid flame stacks.folded -o /dev/stdout
	stat -c %F /dev/stdout* >device.kind

	guest_family
	step daemon lowskid record -o daemon.data -e instructions:u -c 10007 -- \
		sh -c '(sleep 1.3; exec known-loop 100000) & exit 3'
	step unused-buffer lowskid record -e cycles:u --pebs-buffer 32K -- true
	guest_reruns
	guest_sudo
}

setup_file() {
	guest_run guest_main >&2
}

@test "root's -o /dev/stdout writes to standard output, and leaves /dev alone" {
	step_gave device 0
	grep -F '</svg>' device.out
	[ "$(<device.kind)" = 'symbolic link' ]
}

@test "-p takes the samples, faults and stamps of descendants that were there before" {
	step_gave family 0
	lowskid report --format json --sort comm,symbol family.data |
		holds 'any(.rows[]; .comm == "stamper" and .symbol == "faults") and
			all(.rows[]; .comm != "lowskid" and .comm != "sleep")'
	lowskid tail --format json --percentile 10 family.data |
		holds '.messages > 10 and any(.slow_messages[]; .kind == "fault")'
}

@test "with --no-inherit it takes none of them" {
	step_gave family-alone 0
	grep -F ' 0 samples, 0 stamps' family-alone.err
}

@test "a descendant that outlives the command is followed to its end" {
	step_gave daemon 3
	grep -F 'has exited, but its descendant' daemon.err
	near "$(lowskid report --format json --sort comm daemon.data |
		jq '.rows[] | select(.comm == "known-loop") | .samples')" 50 2
}

@test "an option that the capture would not use is refused" {
	module_only 'only it has --pebs-buffer'
	step_gave unused-buffer 2
	grep -F 'needs a precise event' unused-buffer.err
}

@test "--locate gives both runs the same input" {
	step_gave located 0
	holds '.located.rows[0].symbol == "chase"' located.out
	skip_if_slow_and_throttled located
	holds '.located.rows[0].percent > 80' located.out
}

@test "and the same CPUs and limits, whatever lowskid did to its own" {
	[ "$(uniq -c pinned.runs | xargs)" = '2 500 Cpus_allowed_list: 1' ]
	fast_kernel_only "the first run's timer takes most of its time, so the runs differ"
	step_gave pinned 0
}

@test "--no-multiplex gives each run what came through a pipe" {
	step_gave sets 0
	[ "$(xargs <sets.out)" = '3 3' ]
}

@test "runs that plainly differ are not joined" {
	step_gave differing 1
	grep -F 'the runs differ' differing.err
	holds '(.nodes | length) > 3 and (has("located") | not)' differing.out
	step_gave differing-sets 1
	grep -F 'the runs differ' differing-sets.err
	[ ! -s differing-sets.out ]
	# A throttled run has no count of its instructions, and is compared by its time.
	skip_if_slow_and_throttled differing
	grep -E 'the runs differ: run 2 executed [0-9.]+ million instructions' differing.err
}

@test "under sudo, each command's workload and files are the user's, with their groups" {
	step_gave sudo-stat 0
	[ "$(<sudo-stat.out)" = '65534 4242' ]
	[ "$(<sudo.owner)" = 65534 ]
	step_gave sudo-again 0
	[ "$(xargs <sudo-again.out)" = '5 5' ]
	step_gave sudo-topdown 0
	[ "$(<sudo.topdown)" = 65534 ]
	[ "$(<sudo-root.out)" = 0 ]
}
