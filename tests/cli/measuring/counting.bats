#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What doctor, stat and topdown refuse.

load ../../support/json

need_no_pmu() {
	! grep -qwE 'arch_perfmon|perfctr_core' /proc/cpuinfo || skip "this machine has a PMU"
}

@test "without a PMU, hardware events and topdown are refused, with what works" {
	need_no_pmu
	for command in 'stat -e cycles' topdown; do
		# shellcheck disable=SC2086 # It is split on purpose.
		run lowskid $command --driver perf -o "$BATS_TEST_TMPDIR/results" -- touch "$BATS_TEST_TMPDIR/ran"
		[ "$status" -eq 1 ]
		[[ $output == *@('no PMU'|'needs a PMU')* ]]
		[ -z "$(ls "$BATS_TEST_TMPDIR")" ]
	done
	[[ $output == *"'lowskid record' still samples"* ]]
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
