#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The slow ones of ../workloads.bats.

bats_require_minimum_version 1.5.0
load ../../support/guest

guest_main() {
	export XDG_CACHE_HOME=/tmp
	step threads lowskid record -o threads.data -e cpu-clock:u -- many-threads 4200

	local reader=(sh -c 'read -r steps; exec pointer-chase "${steps:-1}"' --password=hunter2)
	echo 10000000 >steps
	step file lowskid explain --format json -- "${reader[@]}" <steps
	cp explain.html file.html
	echo 10000000 | step pipe lowskid explain --format json -- "${reader[@]}"
	step differing lowskid explain --format json -- \
		sh -c 'echo >>/tmp/runs; [ "$(wc -l </tmp/runs)" -gt 2 ] || exec pointer-chase 10000000'
	wc -l </tmp/runs >differing.runs
}

setup_file() {
	guest_run guest_main --timeout 900 >&2
}

@test "the last of thousands of threads is followed" {
	step_gave threads 0
	lowskid report --format json threads.data | holds '.rows[0].symbol == "last_thread_spin"'
	lowskid dump --header threads.data | holds '.lost.tasks == 0'
}

@test "explain gives each of its runs the input, from a file or a pipe" {
	local name
	for name in file pipe; do
		step_gave "$name" 0
		holds '.skipped == {} and .symbol == "chase" and (.bottleneck | endswith("DRAM_Bound"))' "$name.out"
	done
}

@test "the whole page has none of the command's arguments" {
	grep -F chase file.html
	run -1 grep -F hunter2 file.html
}

@test "explain stops at a run that differs, and draws nothing from it" {
	step_gave differing 0
	holds '(.skipped.roofline | test("the runs differ: run 3")) and .bottleneck == null and .symbol == "chase"' differing.out
	[ "$(<differing.runs)" -eq 3 ]
}
