#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Sixteen CPUs on two NUMA nodes.

load ../../support/guest

guest_main() {
	cat /sys/devices/system/node/node*/cpulist >nodes
	rig-ctl msrs >before
	step record lowskid record -o all.data -e instructions:upp -c 50021 -g -- \
		bash -c 'for cpu in {0..15}; do taskset -c $cpu known-loop 1000000; done'
	rig-ctl msrs >after
}

setup_file() {
	guest_run guest_main --smp 16 --nodes 2 --timeout 600 >&2
}

@test "each CPU has its samples, and its MSRs back" {
	[ "$(xargs <nodes)" = '0-7 8-15' ]
	step_gave record 0
	lowskid dump --only sample --format json all.data |
		jq -s 'map(select(.dso == "known-loop")) | group_by(.cpu) | map(length)' |
		holds 'length == 16 and all(. >= 99 and . <= 101)'
	same before after
}
