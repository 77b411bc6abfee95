#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# explain and diff on programs with one known bottleneck each. All of it is emulated.

load ../../support/guest
load ../../support/bottlenecks

# CASE AMOUNT
guest_case() {
	step "$1" lowskid explain --format json -o "$1.html" -- bottlenecks "$@"
	mv explain.data "$1.before"
	lowskid record -q -N -o "$1.after" -- bottlenecks "$@" mended
}

guest_main() {
	export XDG_CACHE_HOME=/tmp
	guest_case syscalls 200000
	guest_case faults 4
	guest_case lock 100
	guest_case sleep 40
	guest_case mispredicts 100
	guest_case stride 5
	guest_case pointer_chasing 60
	guest_case streaming 100
	guest_case divider 2000
	guest_case dependency_chain 2000
	guest_case code_footprint 400
	guest_case two 60
	step chosen lowskid topdown --format json --all-user --locate=divider,Branch_Mispredicts -- bottlenecks two 60
	rig-ctl set hitm=1
	guest_case false_sharing 10000000
	rig-ctl set hitm=0

	bottlenecks divider 100000000 &
	step attached lowskid explain --format json -p $! -D 200 -d 300ms
	kill $!
	step delayed lowskid explain --format json -D 700 -d 300ms -- \
		sh -c 'sleep 0.3; exec bottlenecks dependency_chain 100000000'
}

setup_file() {
	guest_run guest_main --timeout 600 >&2
}

# CASE FUNCTION [FILTER]
case_holds() {
	step_gave "$1" 0
	verdict_holds "$1.out" "$1" "${3-.advice != null}"
	mending_shows "$1.before" "$1.after" "$2"
}

@test "system calls, with their number and size" {
	case_holds syscalls write_log '.text | test("write.*200,0.. writes, of 1 bytes.*Buffer")'
	holds '.kernel_percent > 50 and (.user_percent + .kernel_percent + .waiting_percent | round) == 100' syscalls.out
}

@test "page faults" {
	case_holds faults fill_frames
}

@test "a lock" {
	case_holds lock count_words
}

@test "sleeping" {
	case_holds sleep retry_later
}

@test "mispredictions, with what the branch records say" {
	case_holds mispredicts select_large '.text | test("taken (4[5-9]|5[0-5])% of the time.*branchless")'
}

@test "a stride that only a register has" {
	case_holds stride sum_matrix '.text | contains("by 1,024 bytes")'
}

@test "pointer chasing" {
	case_holds pointer_chasing sum_list
}

@test "a streaming loop, which is not told of pointers" {
	case_holds streaming sum_stream
}

@test "false sharing, with the variable" {
	case_holds false_sharing count_hits '.text | test("2 threads use different bytes.*hits")'
}

@test "a divider" {
	case_holds divider bucket_keys
}

@test "a dependency chain" {
	case_holds dependency_chain hash_text '.text | contains("imul")'
}

@test "a large code footprint, at the line that calls all of it" {
	step_gave code_footprint 0
	verdict_holds code_footprint.out code_footprint '.text | test("at least ([4-9]|[12][0-9])[0-9] KiB of code")'
	mending_shows code_footprint.before code_footprint.after ::rule
}

@test "two at once are both named" {
	step_gave two 0
	holds "([.findings[] | select(.advice) | [.cause, .srcline]] | sort) ==
		[[\"divider\", \"$(bottleneck_line divider)\"], [\"mispredicts\", \"$(bottleneck_line mispredicts)\"]] and
		all(.findings[:2][]; .advice != null)" two.out
	mending_shows two.before two.after ''
}

@test "topdown locates the nodes that are named, with stacks" {
	step_gave chosen 0
	holds '[.locations[] | [(.node | split(".")[-1]), (.rows[0].symbol | split("::")[-1])]] ==
		[["Divider", "bucket_keys"], ["Branch_Mispredicts", "select_large"]] and
		.located == .locations[0] and all(.locations[]; .stacks.whole > 0.95 * .samples)' chosen.out
}

@test "it serves a running program, and can skip set-up" {
	steps_passed attached delayed
	verdict_holds attached.out divider
	verdict_holds delayed.out dependency_chain
	holds '(.waiting_percent | number) < 20' delayed.out
}
