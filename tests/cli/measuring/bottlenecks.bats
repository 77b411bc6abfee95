#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# explain and diff on the bottlenecks that need no PMU: on this machine, as an ordinary user.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged
load ../../support/bottlenecks

setup_file() {
	unprivileged_prepare bottlenecks
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

# CASE AMOUNT FUNCTION [FILTER]
case_holds() {
	lowskid explain --format json -- bottlenecks "$1" "$2" >verdict.json
	verdict_holds verdict.json "$1" "${4-.advice != null}"
	lowskid record -N -o after.data -- bottlenecks "$1" "$2" mended
	mending_shows explain.data after.data "$3"
}

@test "system calls, with their number and size" {
	case_holds syscalls 2000000 write_log '.text | test("write.*2,000,0.. writes, of 1 bytes.*Buffer")'
}

@test "page faults" {
	case_holds faults 20 fill_frames
}

@test "a lock" {
	case_holds lock 800 count_words
}

@test "sleeping" {
	case_holds sleep 20 retry_later
}

@test "dd with small blocks is told to use larger ones, and nothing else" {
	lowskid explain --format json -- dd if=/dev/zero of=/dev/null bs=64 count=1500000 | holds '
		(.findings[0] | .cause == "syscalls" and (.text | contains("of 64 bytes"))) and
		all(.findings[]; .advice == null or .cause == "syscalls") and .kernel_percent > 20'
}

@test "a running program is measured for a time, and left running" {
	local server

	as_user sh -c 'echo $$ >pid; exec bottlenecks sleep 1000' 3>&- &
	until [ -s pid ]; do sleep 0.01; done
	server=$(<pid)
	lowskid explain --format json -p "$server" -d 300ms >verdict.json
	kill "$server"
	verdict_holds verdict.json sleep
	holds '(.seconds | number) < 1' verdict.json
}

@test "explain refuses what it cannot measure" {
	run -2 lowskid explain
	[[ $output == *'or -p'* ]]
	run -2 lowskid explain -p 2147483647
	run -2 lowskid explain -d 0s -- true
}
