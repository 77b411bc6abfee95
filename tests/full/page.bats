#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The page of view in Chromium. page.py has the steps.

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	fake-capture polling polling.data
	fake-capture troubled troubled.data
	fake-capture names names.data
	fake-capture varied varied.data
	fake-counters counters.data 15 cycles
	fake-pipeline pipeline.data 5000
	fake-waits whole waits.data
	step-record fp recursion.data "$BATS_TEST_DIRNAME/../../build/workloads/stacks-fp" recursion 3
}

check() {
	cd "$BATS_FILE_TMPDIR" || return
	PYTHONPATH=$BATS_TEST_DIRNAME/../support python3 -B "$BATS_TEST_DIRNAME/page.py" "$@"
}

@test "page: a drag, a thread and a CPU filter the functions as report's options do, and Back undoes each" {
	check filters
}

@test "page: the flame graph has flame's counts, upright and inverted, and zooms" {
	check flame
}

@test "page: the table sorts and searches, and leads to annotate's figures" {
	check table
}

@test "page: the timeline has offcpu's times" {
	check timeline
}

@test "page: a click on a message opens the timeline that tail gives it" {
	check messages
}

@test "page: Top-Down is a tree with report's figures" {
	check topdown
}

@test "page: the keyboard reaches everything, and the dark scheme is dark" {
	check keyboard
}

@test "page: names stay text, nothing is fetched, and a wrong fragment does no harm" {
	check hostile
}

@test "page: what is thinned is said, and every function keeps its own samples" {
	check thinned
}

@test "page: a real recording by perf, whose periods differ, has report's shares" {
	perf stat -e cpu-clock:u true 2>/dev/null || skip 'perf_event is closed here'
	cd "$BATS_FILE_TMPDIR"
	perf record -q -N -B --no-bpf-event -e page-faults:u,cpu-clock:u -F 5000 --call-graph dwarf -o perf.data -- \
		sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n
		where i < 500000) select count(distinct hex(i * i)) from n'
	check recording
}
