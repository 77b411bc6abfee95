#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Before Ice Lake, the LBRs and Intel PT fault beside each other. The model then fails the run.

load ../../support/guest

guest_main() {
	local trace=(perf record -q -N -B --no-bpf-event -o /tmp/trace.perf -e intel_pt//u --)

	step both lowskid record --pt -b -- touch ran
	step during lowskid record -o /tmp/during.data -b -- "${trace[@]}" known-loop 100000
	step before "${trace[@]}" lowskid record --driver module -o /tmp/before.data -b -- touch ran
	step after "${trace[@]}" known-loop 100000
}

setup_file() {
	guest_run guest_main --cpu skx >&2
}

@test "one capture cannot have both" {
	step_gave both 1
	grep -F 'cannot trace while its LBRs are on' both.err
}

@test "perf cannot trace while a capture has the LBRs, nor the other way round" {
	grep -i busy during.err
	step_gave before 1
	grep -F 'perf is using Intel PT' before.err
	[ ! -e ran ]
	step_gave after 0
}
