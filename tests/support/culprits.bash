# SPDX-License-Identifier: GPL-2.0
# Holds tail's culprits to what tests/workloads/symbols/pipeline.cc has logged of itself.
# shellcheck shell=bash

# NAME DELAY FILTER: NAME.out is the log, and NAME.json the answer. The filter gets the culprit.
culprit_holds() {
	local id line ns

	IFS=, read -r _ id line ns _ < <(grep "^$2," "$1.out")
	jq "[.culprits[] | select(.id == $id and .stage == \"process\")]" "$1.json" >culprit.json
	holds "length == 1 and (.[0] | (.own_ns / $ns - 1 | fabs) < 0.2 and
		(.where | endswith(\"(pipeline.cc:$line)\")) and ($3))" culprit.json
	holds "any(.verdict[]; contains(\"(pipeline.cc:$line)\"))" "$1.json"
}

# NAME: all but the trimming of the heap, which only samples of the kernel can place.
culprits_hold() {
	culprit_holds "$1" rehash '(.kind | IN("running", "fault")) and
		(.where | test("_M_rehash.*, from Engine::index"))'
	culprit_holds "$1" grow '.kind == "fault" and (.where | test("^std::vector.*, from Engine::trade"))'
	culprit_holds "$1" lock '.kind == "blocked" and (.where | test("mutex_lock, from Engine::log")) and
		.holder == "logger" and .holder_kind == "blocked" and
		(.holder_where | test("nanosleep, from Logger::flush"))'
	culprit_holds "$1" big '.kind == "running" and .victims == 0 and
		(.call_path | test("main;.*Engine::process;Engine::match"))'
	culprit_holds "$1" backlog '.kind == "running" and .victims == 39 and .ns > 20 * .own_ns'
}

# NAME
sync_holds() {
	awk -F, '$1 == "sync" && $5 > 0 { found = 1 } END { exit !found }' "$1.out" ||
		skip 'fsync does not sleep on this file system'
	culprit_holds "$1" sync '(.kind == "blocked" or .cause == "system call fsync") and
		(.where | startswith("fsync, from Engine::commit"))'
}

# NAME
trim_holds() {
	culprit_holds "$1" trim '.kind == "syscall" and .cause == "system call brk" and
		(.where | test("free, from Engine::evict"))'
	holds 'any(.verdict[]; contains("M_TRIM_THRESHOLD")) and
		all(.verdict[]; contains("mlockall") | not)' "$1.json"
}
