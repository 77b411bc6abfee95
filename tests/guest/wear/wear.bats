#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Wear, meant for the debug kernel. The rig fails the run on any warning or unclaimed NMI, and each
# step must leave the MSRs as they were.

bats_require_minimum_version 1.5.0
load ../../support/guest

guest_step() {
	step "$@"
	rig-ctl msrs >"$1.msrs"
	echo "$1 ended after $SECONDS s" >&2
}

guest_reload() {
	cp "$CHECKOUT/build/kmod/$(uname -r)/lowskid.ko" /tmp
	for _ in $(seq 200); do
		/run/rig/busybox rmmod lowskid && /run/rig/busybox insmod /tmp/lowskid.ko || return
	done
}

guest_kill() {
	RANDOM=1
	for _ in $(seq 25); do
		lowskid record -N -a -o /tmp/killed.data -m 256K 2>/dev/null &
		sleep "$((RANDOM % 2)).$((RANDOM % 10))"
		kill -KILL $!
		wait $!
		rm -f /tmp/killed.data
	done 2>/dev/null
	await rmmod lowskid
}

guest_storm() {
	lowskid record -N -o storm.data -c 20011 --off-cpu --max-tasks 8 -- \
		bash -c 'for _ in {1..30}; do for _ in {1..10}; do : & done; wait; done'
}

# perf may be refused; it must not be hurt, or hurt the capture.
guest_intrude() {
	local event
	for event in instructions:upp intel_pt//u; do
		perf record -q -N -B --no-bpf-event -o /tmp/perf.data -e $event -- known-loop 1000
	done
	known-loop 100000
}

guest_hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online
	for _ in 1 2 3 4 5 6 7 8; do
		echo 0 >$online
		echo 1 >$online
	done 2>/dev/null &
	for _ in 1 2 3 4; do
		lowskid record -N -a --all-user -o /dev/null -m 256K -- true
	done
	wait
	echo 1 >$online
}

guest_allocations() {
	local kind=/sys/kernel/debug/fail
	echo 0 | tee "$kind"{slab,_page_alloc}/{verbose,ignore-gfp-wait} "$kind"_page_alloc/{min-order,ignore-gfp-highmem} >/dev/null
	module-stress allocations
}

guest_leaks() {
	local leaks=/sys/kernel/debug/kmemleak
	rmmod lowskid || return
	# It reports an object once that is five seconds old, and two scans have found it unchanged.
	sleep 5
	echo scan >"$leaks" && echo scan >"$leaks" && cat "$leaks"
}

guest_main() {
	export -f guest_intrude
	kallsyms-trim
	# perf leaves its own marks on the MSRs at its first use.
	guest_intrude
	insmod "$CHECKOUT/build/kmod/$(uname -r)/lowskid.ko"
	rig-ctl msrs >before.msrs
	guest_step cycles module-stress cycles 1000
	guest_step requests module-stress requests 2000
	guest_step reload guest_reload
	guest_step kill guest_kill
	insmod /tmp/lowskid.ko
	guest_step storm guest_storm
	guest_step intruder lowskid record -N -o intruder.data --pt -e instructions:upp -c 10007 -- \
		bash -c guest_intrude
	if [ -e /sys/kernel/debug/kmemleak ]; then
		guest_step allocations guest_allocations
	fi
	step hotplug guest_hotplug
	[ ! -e /sys/kernel/debug/kmemleak ] || step leaks guest_leaks
}

setup_file() {
	guest_run guest_main --append kmemleak=on --timeout 7200 >&2
}

# STEP
survived() {
	step_gave "$1" 0
	same before.msrs "$1.msrs"
}

@test "1,000 captures of every kind start and end" {
	survived cycles
	[ "$(<cycles.out)" -eq 1000 ]
}

@test "2,000 damaged requests are refused, or run without harm" {
	survived requests
	near "$(<requests.out)" 500 450
}

@test "200 loads and unloads" {
	survived reload
}

@test "kill -9 at random moments" {
	survived kill
}

@test "a storm of forks and exits, with too small a pool of tasks" {
	survived storm
	lowskid report --format json storm.data | holds '.samples > 100'
}

@test "perf is kept out in the middle of a capture, for core and PT events" {
	survived intruder
	[ "$(grep -c -i 'busy\|error' intruder.err)" -ge 2 ]
	lowskid report --format json intruder.data | holds '.status == [] and .samples > 50'
}

@test "captures race with CPU hotplug" {
	step_gave hotplug 0
}

@test "each allocation fails in turn" {
	[ -e allocations.status ] || skip 'this kernel injects no faults'
	survived allocations
	[ "$(wc -l <allocations.out)" -gt 200 ]
	# No refusal may blame anything else. The last two are the socket layer's words for it.
	run -1 grep -v -e 'out of memory' -e 'Cannot allocate memory$' \
		-e 'No buffer space available$' -e 'Too many open files in system$' allocations.out
}

@test "nothing has leaked" {
	[ -e leaks.status ] || skip 'this kernel has no kmemleak'
	step_gave leaks 0
	[ ! -s leaks.out ]
}
