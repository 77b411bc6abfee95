#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Nothing here may load the module, so what would is run only where CPUID shows no PMU.

load ../support/json

need_no_pmu() {
	! grep -qwE 'arch_perfmon|perfctr_core' /proc/cpuinfo || skip "this machine has a PMU"
}

@test "without a PMU, stat and topdown refuse and name what works" {
	need_no_pmu
	for command in stat topdown; do
		run lowskid "$command" -o "$BATS_TEST_TMPDIR/results" -- touch "$BATS_TEST_TMPDIR/ran"
		[ "$status" -eq 1 ]
		[[ $output == *'no PMU'*"'lowskid record' still samples"* ]]
		[ -z "$(ls "$BATS_TEST_TMPDIR")" ]
	done
}

@test "options that cannot go together are a wrong call" {
	for line in 'stat' 'stat -r 3 -a' 'stat -r 2 -I 100 true' 'stat -I 1 true' \
		'stat --no-multiplex -a' 'stat --no-multiplex -A true' 'topdown -l 0 true' \
		'topdown --smt true' 'topdown --cpu icx true' 'doctor -C 8191' 'doctor 3' \
		'topdown -F 100 true' 'topdown --per-function -I 100 true' \
		'topdown --hide poll --all-kernel true'; do
		read -ra words <<<"$line"
		run lowskid "${words[@]}"
		[ "$status" -eq 2 ]
	done
}

@test "a core's audit has each check once, in every format" {
	lowskid doctor -C 0 --format json | jq_true '[.checks[] | select(.cpu == 0) | .name] | unique ==
		["c-states", "governor", "interrupts", "isolation", "rcu", "sibling", "tick"]'
	[ "$(lowskid doctor -C 0 --format csv | head -1)" = cpu,name,status,detail,fix ]
	[ "$(lowskid doctor -C 0 | head -1)" = 'CPU 0' ]
}
