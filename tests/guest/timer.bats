#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A machine with no PMU at all.

load ../support/guest

guest_main() {
	step default lowskid record -o default.data -- callers 60000
	step frames lowskid record -o frames.data --all-user -F 997 --call-graph fp -- ./framed 60000
	step unframed lowskid record -o unframed.data --all-user -F 997 --call-graph fp -- callers 60000
	step cycles lowskid record -o cycles.data -e cycles:pp -- true
	step lbr lowskid record -o lbr.data --call-graph lbr -- true
	step selftest lowskid selftest
}

setup_file() {
	cc -O2 -fno-omit-frame-pointer -D_GNU_SOURCE -pthread -o "$BATS_FILE_TMPDIR/framed" \
		"$CHECKOUT/tests/workloads/callers.c"
	guest_run guest_main --cpu none >&2
}

@test "record falls back to the timer and says so" {
	step_gave default 0
	grep -F 'no PMU here that lowskid can drive, so it samples by a timer' default.err
	grep -F "running as: lowskid record --driver $RIG_DRIVER -e cpu-clock " default.err
	lowskid report --format json default.data |
		holds '.samples > 100 and .rows[0].symbol == "leaf" and .rows[0].percent > 70'
}

@test "stacks come from copies of the stack, which need no frame pointers" {
	grep -F -- '--call-graph unwind' default.err
	lowskid report --format json default.data | holds '.stacks.whole > .samples * 0.9'
	lowskid flame --no-inline --format folded default.data |
		grep -E '^_start;.*;main;rounds_run;caller_heavy;leaf '
}

@test "or from frame pointers, and then those without any are marked" {
	steps_passed frames unframed
	lowskid flame --no-inline --format folded frames.data | grep -E ';main;rounds_run;'
	lowskid report --format json unframed.data | holds '(.stacks.whole | number) < .samples / 10'
}

@test "what needs a PMU is refused, and never swapped" {
	step_gave cycles 1
	grep -F cpu-clock cycles.err
	step_gave lbr 1
	[ ! -e cycles.data ]
	[ ! -e lbr.data ]
}

@test "selftest passes what there is, and counts the rest as skipped" {
	step_gave selftest 0
	grep -E '^pass +timer' selftest.out
	grep -E '^skip +precise' selftest.out
}

@test "each run of the timer is marked where it begins and ends" {
	step_gave default 0
	lowskid dump --only kernel --format json default.data |
		jq -s 'map(select(.type | test("^own_"))) | group_by(.cpu) | map(map(.type)) | add' |
		holds '. as $types | indices("own_timer_end") | length > 100 and all($types[. - 1] == "own_work")'
}
