#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# With KPTI off: what silicon may do and an emulator would not, floods, VM entry and suspend. The
# rig itself fails the run on an unclaimed NMI, a warning or a bad MSR access.

load ../support/guest

guest_vm_enter() {
	taskset -c 0 known-loop 300000
	[ -e /sys/module/vm_entry ] || insmod vm-entry/vm-entry.ko
	rig-ctl msrs >"$1.before"
	taskset -c 0 sh -c 'echo 1 >/sys/module/vm_entry/parameters/enter'
	rig-ctl msrs >"$1.after"
}

# What others do to the PMU, by hand: firmware leaves counters on, and perf sets the global control.
guest_others() {
	local stat=(taskset -c 0 lowskid stat --driver module --format json -e 'instructions:u,branches:u')

	pmu-poke 0x38d=0xb0 0x186=0x43003c
	step firmware "${stat[@]}" -- known-loop 1000000
	pmu-poke 0x38d 0x186 >firmware.after
	pmu-poke 0x38d=0 0x186=0x4300c4
	step profiler "${stat[@]}" -- true
	pmu-poke 0x186=0 0xc1=0 0x30a=0

	mkfifo /tmp/go
	step global "${stat[@]}" -- sh -c 'touch /tmp/asleep; read _ </tmp/go' &
	await test -e /tmp/asleep
	sleep 0.2
	pmu-poke 0x38f=0xf000000ff
	taskset -c 0 known-loop 2000000
	echo >/tmp/go
	wait $!
}

guest_main() {
	local record=(lowskid record -K none) user=(lowskid record -K none --all-user)

	rig-ctl msrs --all >msrs.before
	step large rig-ctl span -o large.json -- "${record[@]}" -o large.data \
		-e instructions:upp -c 1009 --call-graph lbr --pebs-buffer 1M -- taskset -c 1 callers 300
	step flood "${record[@]}" -o /tmp/flood.data -e instructions -c 2 -- known-loop 5000000
	step limit rig-ctl span -o limit.json -- "${record[@]}" -o limit.data \
		-e instructions:u -c 1009 --max-rate 100 -- known-loop 4000000
	step pool "${user[@]}" -o /tmp/pool.data -c 100003 --max-tasks 2 -- callers 300 4

	export -f guest_vm_enter
	step vm-late "${user[@]}" -o vm.data -c 10007 -- bash -c 'guest_vm_enter vm-late'
	step vm-early "${user[@]}" -o /tmp/vm.data -c 10007 -- \
		bash -c 'guest_vm_enter vm-early && rmmod vm_entry'

	step virtualbox-late "${user[@]}" -o virtualbox.data -c 10007 -- \
		sh -c 'callers 100; insmod vm-entry/vboxdrv.ko; rig-ctl msrs --all >msrs.virtualbox'
	step virtualbox lowskid record -- true
	rmmod vboxdrv
	guest_others

	rig-ctl msrs --all >msrs.awake
	echo freezer >/sys/power/pm_test
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	step suspend "${user[@]}" -o suspend.data -c 10007 -- \
		sh -c 'callers 100; echo freeze >/sys/power/state; rig-ctl msrs --all >msrs.suspended'
	step suspend-all "${user[@]}" -o /tmp/suspend.data -a -- \
		sh -c 'echo freeze >/sys/power/state; sleep 1; exit 7'

	rig-ctl set nmi-empty=2 status-noise=1 lbr-wipe=1 lbr-tos=13 pmi-delay=300
	step noisy "${record[@]}" -o noisy.data -e instructions:upp,branches:u -c 10007 --call-graph lbr -- \
		callers 300 3
	step noisy-unwound "${record[@]}" -o unwound.data -e instructions:upp -c 10007 -g -- \
		servers signal 20000
	# Each CPU that a task visits keeps the rest of a period, so the pin makes the samples exact.
	step noisy-count taskset -c 1 "${record[@]}" -o noisy-count.data \
		-e instructions:u,branches:u -c 10007 -- known-loop 1000000
	rig-ctl set pmi-delay=15000
	for _ in 1 2 3; do
		"${record[@]}" -o /tmp/late.data -C 0-1 -e cycles:upp,instructions:u -c 2003 -- true 2>/dev/null ||
			return
	done
}

setup_file() {
	cp -r "$BATS_TEST_DIRNAME/vm-entry" "$BATS_FILE_TMPDIR"
	env -u MAKEFLAGS make -s -C "$("$CHECKOUT/tests/rig/fetch" kdir "${RIG_KERNEL:-6.1}")" \
		M="$BATS_FILE_TMPDIR/vm-entry" CONFIG_DEBUG_INFO_BTF_MODULES= modules >&2
	# Without the hypervisor flag, the module claims NMIs as it does on bare metal.
	guest_run guest_main --append "pti=off clearcpuid=hypervisor" >&2
}

@test "without KPTI the PEBS buffer can be large, and then interrupts rarely" {
	step_gave large 0
	holds '.pebs_written > 4000 and .pebs_dropped == 0 and (.nmis | number) <= .pebs_written / 1000' large.json
	lowskid report --format json large.data |
		holds ".samples == $(jq .pebs_written large.json) and .stacks.whole == .samples"
}

@test "the shortest period, counting the handler's own mode, is throttled and no livelock" {
	step_gave flood 0
	grep -F 'sampling was throttled at the interrupt limit' flood.err
	# It must go on after each pause, and not fall silent.
	grep -E 'wrote .*: [0-9]{2,} samples' flood.err
}

@test "the interrupt-rate limit holds, and the file tells of the gaps" {
	step_gave limit 0
	# Two interrupts a window at most: the one allowed, and the one that is found too many.
	lowskid dump --header limit.data | holds "
		.lost.throttles > 0 and
		($(jq .nmis limit.json) | number) <= 200 * (.stop_tsc - .start_tsc) / .host.tsc_khz / 1000 + 4"
}

@test "tasks beyond the pool are counted and told of" {
	step_gave pool 0
	grep -E 'warning: [1-3] times a task could not be followed' pool.err
}

@test "a VM entry ends PEBS on its CPU alone, whenever KVM was loaded" {
	for run in vm-late vm-early; do
		step_gave $run 0
		grep -F 'because a virtual machine ran there' $run.err
		grep -E 'cpu0 PEBS_ENABLE 0x[1-9]' $run.before
		grep -x 'cpu0 PEBS_ENABLE 0x0' $run.after
		grep -E 'cpu1 PEBS_ENABLE 0x[1-9]' $run.after
	done
	lowskid report --format json vm.data | holds '.status == ["vm_entry"] and .samples > 10'
}

@test "beside a hypervisor that gives no warning, PEBS is refused, and its loading ends a capture" {
	step_gave virtualbox 1
	grep -F 'vboxdrv is loaded' virtualbox.err
	step_gave virtualbox-late 0
	same msrs.before msrs.virtualbox
	lowskid report --format json virtualbox.data | holds '.status == ["hypervisor"] and .samples > 10'
}

@test "counters that firmware left counting cycles are taken over and put back, and others are not" {
	step_gave firmware 0
	holds '[.counters[].count] == [5000132, 3000016]' firmware.out
	[ "$(xargs <firmware.after)" = "$((0xb0)) $((0x43003c))" ]
	step_gave profiler 1
	grep -F 'in use by perf or another profiler' profiler.err
}

@test "no other task is counted when someone sets the global control" {
	step_gave global 0
	# The other task runs 10 million.
	holds '.counters[0].count | . > 100000 and . < 2000000' global.out
}

@test "a suspend ends the capture and puts the PMU back, and the command goes on" {
	step_gave suspend 0
	step_gave suspend-all 7
	same msrs.awake msrs.suspended
	lowskid report --format json suspend.data | holds '.status == ["suspended"] and .samples > 10'
}

@test "late and empty NMIs, stray status bits and wiped LBRs change no answer" {
	steps_passed noisy noisy-count
	lowskid report --format json noisy.data | holds '.samples > 1400 and .stacks.whole > .samples * 0.99'
	lowskid dump --header noisy-count.data | holds '.counts == [5000132, 3000016]'
	lowskid report --format json --sort comm noisy-count.data |
		holds '[.rows[].samples] == [499, 299]'
}

@test "late and empty NMIs leave unwound stacks whole" {
	step_gave noisy-unwound 0
	lowskid report --format json unwound.data | holds '.samples > 1000 and .stacks.whole > 0.99 * .samples'
}
