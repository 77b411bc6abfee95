#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Raptor Lake with no E cores, which says neither that it is hybrid nor that it has the metrics.

load ../../support/guest
load ../../support/topdown

guest_main() {
	guest_buckets rpl
}

setup_file() {
	guest_run guest_main --cpu rpl >&2
}

@test "every workload has its own bucket on top, within 2 points of perf" {
	buckets_hold rpl
}
