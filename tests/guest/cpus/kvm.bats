#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# As a guest of KVM, where PEBS has only basic records, on the general counters alone.

load ../../support/guest

guest_main() {
	rig-ctl msrs >before
	step precise rig-ctl span -o precise.json -- \
		lowskid record -o precise.data -e mem_load_retired.l3_miss:upp -c 1009 -- pointer-chase 200000
	rig-ctl msrs >after
	step default lowskid record -o default.data -- callers 5000
	step memory lowskid record --mem -- touch ran
	step selftest lowskid selftest
}

setup_file() {
	guest_run guest_main --cpu kvm >&2
}

@test "precise samples are on the instruction that missed, and are batched" {
	local load
	load=$(nm "$CHECKOUT/build/workloads/pointer-chase" | awk '$3 == "chase_load" { print $1 }')
	step_gave precise 0
	lowskid dump --only sample --format json precise.data | jq -s 'map(select(.symbol == "chase"))' |
		holds "length > 180 and all(.precise and (.ip | endswith(\"${load: -3}\")))"
	module_only 'perf interrupts for each sample here, and leaves its own settings'
	holds '.pebs_written > 180 and (.nmis | number) < 5' precise.json
	same before after
}

@test "with no options, stacks are whole" {
	step_gave default 0
	lowskid report --format json default.data |
		holds '.rows[0].symbol == "leaf" and .stacks.whole > 0.99 * .samples'
	module_only 'Linux allows a guest no precise cycles'
	lowskid report --format json default.data | holds '.precise == .samples'
}

@test "what such records cannot hold is refused" {
	step_gave memory 1
	[ ! -e ran ]
	step_gave selftest 0
}
