#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The perf_event driver on this machine, where it may sample the kernel under its own processes.

load ../support/json
load ../support/culprits

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	PATH=$PATH:$BATS_TEST_DIRNAME/../../build/workloads
}

@test "natively, all seven delays have their culprit, cause and line" {
	own-tasks perf stat -e cpu-clock:k true 2>/dev/null || skip 'perf_event is closed for the kernel here'
	own-tasks lowskid record --driver perf -N -o pipeline.data -- pipeline 2000 48 40 >pipeline.out
	lowskid tail pipeline.data --format json >pipeline.json
	culprits_hold pipeline
	trim_holds pipeline
	sync_holds pipeline
}
