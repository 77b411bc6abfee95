#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A polling thread on an isolated, tickless CPU. The kernel's own counts are the witness.

load ../support/guest

# guest_watch NAME [OPTION]...: keeps /proc/interrupts from two moments inside a recording.
guest_watch() {
	local name=$1
	shift
	# The small ring fills many times over, which is when a reader would have to be woken.
	step "$name" lowskid record --no-samples -K default,syscall -m 256K -o "/tmp/$name.data" \
		-p "$poller" "$@" -- bash -c "
			echo \"\$(</proc/interrupts)\" >/tmp/$name.before
			read -rt 3 <>/tmp/never
			echo \"\$(</proc/interrupts)\" >/tmp/$name.after"
}

guest_main() {
	local poller

	mkfifo /tmp/never
	taskset -c 1 poller /tmp/ready &
	poller=$!
	await test -e /tmp/ready
	guest_watch loud
	# Or Linux would visit the core within a second, to fold the counters that this left there.
	echo 1 >/proc/sys/vm/stat_refresh
	guest_watch quiet --quiet-cores 1
	kill "$poller"
	cp /tmp/{loud,quiet}.* .
	# shellcheck disable=SC2016 # The command expands it.
	local places='grep -h Cpus_allowed_list /proc/$$/status /proc/$PPID/task/*/status | cut -f 2'
	step unpinned lowskid record --no-samples -o /dev/null -- sh -c "$places"
	step pinned taskset -c 1 lowskid record --no-samples -o /dev/null -- sh -c "$places"
}

setup_file() {
	# khugepaged, too, visits every core that has pages in its batches.
	guest_run guest_main --cpu none \
		--append 'isolcpus=nohz,domain,managed_irq,1 nohz_full=1 irqaffinity=0 transparent_hugepage=never'
}

# Prints each kind of interrupt that CPU 1 got, and how many.
arrivals() {
	awk 'FNR == 1 || NF < 4 { next }
		NR == FNR { before[$1] = $3; next }
		$3 != before[$1] { print $1, $3 - before[$1] }' "$1.before" "$1.after"
}

@test "stamps and kernel events add no interrupt to a quiet core" {
	module_only 'Linux interrupts it for each full ring'
	step_gave quiet 0
	grep -q LOC: quiet.before
	grep -q LOC: quiet.after
	lowskid offcpu quiet.data
	arrivals quiet | diff /dev/null -
	# The capture's own account reaches from its very start to its stop.
	lowskid offcpu --format json quiet.data | holds '.interrupts == [] and .threads[0].on_cpu_ns > 3e9'
}

@test "under perf_event they add one for each full ring, and that is said" {
	[ "$RIG_DRIVER" = perf ] || skip 'it is about perf_event'
	step_gave quiet 0
	grep -F 'Linux interrupts a quiet core once for each 256K' quiet.err
	[ "$(arrivals quiet | cut -d ' ' -f 1)" = IWI: ]
	((2 * $(arrivals quiet | cut -d ' ' -f 2) < $(arrivals loud | sed -n 's/IWI: //p')))
	lowskid offcpu --format json quiet.data | holds '.interrupts == [] and .threads[0].on_cpu_ns > 3e9'
}

@test "its ring was drained all the same, and its stamps too" {
	lowskid dump --header quiet.data | holds '.stamps.messages > 2000 and .lost.events == 0'
	lowskid dump --only kernel quiet.data | grep -c '\[001\].* syscall_' | holds '. * 16 > 262144'
}

@test "without --quiet-cores the same recording interrupts it, and says so" {
	module_only 'perf_event cannot see irq_work'
	step_gave loud 0
	arrivals loud | grep IWI:
	lowskid offcpu --format json loud.data | holds 'any(.interrupts[]; .cpu == 1 and .kind == "lowskid")'
}

@test "lowskid stays on the only housekeeping CPU, and a pin is for the command" {
	steps_passed unpinned pinned
	[ "$(uniq unpinned.out | xargs)" = 0 ]
	[ "$(uniq pinned.out | xargs)" = '1 0' ]
}

@test "the capture keeps the audit of the core" {
	lowskid dump --header quiet.data | holds '.capture.quiet_cpus == [1] and
		(.tuning | map(select(.cpu == 1)) | length > 0)'
}
