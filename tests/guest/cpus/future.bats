#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A CPU that neither lowskid nor Linux knows: what CPUID guarantees works, and the rest is refused.

load ../../support/guest

guest_main() {
	local known=instructions:u,branches:u

	perf stat -x ';' -o known.perf -e $known -- known-loop 1000000
	perf record -q -N -B --no-bpf-event -o sampled.perf -e instructions:u -c 10007 -- \
		known-loop 1000000
	perf stat -a -o /dev/null -e instructions -- true
	rig-ctl msrs >before
	step known lowskid stat --format json -e $known,r00c4:u -- known-loop 1000000
	step sampled lowskid record -o sampled.data -e instructions:u -c 10007 -- known-loop 1000000
	step default lowskid record -o default.data -- callers 20000
	step named lowskid stat -e mem_load_retired.l3_miss -- touch ran
	step precise rig-ctl span -o precise.json -- \
		lowskid record -o precise.data -e instructions:upp -c 10007 --call-graph lbr -- callers 1000
	step topdown lowskid topdown -- touch ran
	rig-ctl msrs >after
	step selftest lowskid selftest
}

setup_file() {
	guest_run guest_main --cpu future
}

@test "architectural events and raw codes count exactly, as under perf" {
	[ "$(awk -F ';' '/:u/ { printf "%s ", $1 }' known.perf)" = '5000132 3000016 ' ]
	step_gave known 0
	holds '[.counters[].count] == [5000132, 3000016, 3000016]' known.out
	module_only 'perf leaves its settings'
	same before after
}

@test "counters interrupt once a period, as under perf" {
	near "$(perf script -f -i sampled.perf -F ip | wc -l)" 499 1
	step_gave sampled 0
	near "$(lowskid report --format json sampled.data | jq .samples)" 499 1
}

@test "architectural PEBS gives precise, batched samples with their stacks" {
	steps_passed default precise
	for run in default precise; do
		lowskid report --format json $run.data |
			holds '.rows[0].symbol == "leaf" and .precise == .samples and .stacks.whole > 0.99 * .samples'
	done
	module_only 'perf takes an LBR stack in an interrupt'
	holds '.pebs_written > 1500 and (.nmis | number) < .pebs_written / 30' precise.json
}

@test "what depends on the model is refused, with the reason" {
	for name in named topdown; do
		cat $name.err
		[ "$(<$name.status)" -ne 0 ]
	done
	grep -F 'does not know this model' named.err
	grep -F 'no Top-Down formulas for family 6 model 0xfa' topdown.err
	[ ! -e ran ]
}

@test "selftest passes what CPUID guarantees, and skips the rest" {
	step_gave selftest 0
	grep -E '^pass +counting' selftest.out
	grep -E '^pass +overflow' selftest.out
	grep -E '^pass +precise' selftest.out
}
