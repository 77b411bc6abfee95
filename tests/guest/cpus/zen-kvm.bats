#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Beside the real KVM, which software emulation can load on AMD. No guest ever runs.

load ../../support/guest

guest_kvm_load() {
	rig-ctl set msr-probes=1
	modprobe kvm_amd "$@"
	rig-ctl set msr-probes=0
}

# KVM sets the whole global control as it starts and stops, while the task that is counted sleeps.
guest_reloaded() {
	mkfifo /tmp/go
	step reloaded lowskid stat --format json -e instructions:u -- \
		taskset -c 1 sh -c 'touch /tmp/asleep; read _ </tmp/go' &
	await test -e /tmp/asleep
	sleep 0.5
	guest_kvm_load nested=0
	step stranger kvm-guest taskset -c 1 known-loop 20000000
	echo >/tmp/go
	wait $!
	rmmod kvm_amd
}

guest_mediated() {
	export -f guest_kvm_load
	step loaded lowskid record -o loaded.data -e branches:u -c 10007 -- \
		bash -c 'known-loop 100000; guest_kvm_load enable_mediated_pmu=1; rig-ctl msrs >loaded.msrs'
	cp /sys/module/kvm_amd/parameters/enable_mediated_pmu mediated
	step first kvm-guest lowskid stat --driver module -e instructions:u -- touch ran
	step second lowskid stat --format json -e instructions:u,branches:u -- \
		sh -c 'kvm-guest true 2>second.guest'
	step known lowskid stat --format json -e instructions:u,branches:u -- known-loop 1000000
	step after kvm-guest true
}

guest_main() {
	guest_reloaded
	! modinfo -p "$(</run/rig/linux)"/lib/modules/*/kernel/arch/x86/kvm/kvm-amd.ko* | grep -q mediated ||
		guest_mediated
}

setup_file() {
	guest_run guest_main >&2
}

@test "another task is not counted when KVM starts" {
	steps_passed reloaded stranger
	# The stranger runs 100 million.
	holds '.counters[0].count | . > 100000 and . < 2000000' reloaded.out
}

@test "a capture ends when KVM is loaded with the mediated PMU" {
	[ -e mediated ] || skip 'this kernel has none'
	[ "$(<mediated)" = Y ]
	step_gave loaded 0
	lowskid report --format json loaded.data | holds '.status == ["hypervisor"] and .samples >= 29'
	grep -x 'cpu0 ARMED 0x0' loaded.msrs
}

@test "a guest with the mediated PMU and a capture exclude each other, and each works alone" {
	[ -e mediated ] || skip 'this kernel has none'
	step_gave first 1
	grep -F 'mediated PMU' first.err
	[ ! -e ran ]
	grep -F 'cannot make its CPU: Device or resource busy' second.guest
	steps_passed known after
	holds '[.counters[].count] == [5000132, 3000016]' known.out
}
