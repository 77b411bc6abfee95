#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Where -o writes, and what becomes of what was there. Nothing here names a file in /dev as an
# output, so that a fault cannot harm the machine; the guest's tests do.

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo 'main;work 3' >stacks.folded
}

flame_to() {
	lowskid flame stacks.folded --format folded -o "$1"
}

@test "a link stays, and its target is written and moved aside" {
	mkdir -p real sub
	echo earlier >real/out
	ln -s ../real/out sub/near
	ln -s sub/near link
	flame_to link
	[ "$(readlink link sub/near | xargs)" = 'sub/near ../real/out' ]
	cmp real/out stacks.folded
	[ "$(<real/out.1)" = earlier ]
	[ ! -e link.1 ]
}

@test "a link to nothing makes its target, and a loop of links is refused" {
	ln -s new dangling
	flame_to dangling
	[ -L dangling ]
	cmp new stacks.folded
	ln -s loop loop
	run -1 flame_to loop
	[[ $output == *'over 40 links'* && -L loop ]]
}

@test "a link to a descriptor writes to that descriptor, where it stands" {
	ln -s /proc/self/fd/1 stdout
	ln -s /proc/self/fd descriptors
	{ echo before && flame_to stdout && echo after; } >one
	[ "$(xargs <one)" = 'before main;work 3 after' ]
	echo before >five
	flame_to descriptors/5 5>>five
	[ "$(xargs <five)" = 'before main;work 3' ]
	[ -L stdout ]
	[ "$(echo ./*.1)" = './*.1' ]
}

@test "a descriptor that is closed, or only for reading, is refused" {
	run -1 flame_to /proc/self/fd/9
	[[ $output == *'not open for writing'* ]]
	run -1 flame_to /proc/self/fd/5 5<stacks.folded
	[ "$(<stacks.folded)" = 'main;work 3' ]
}

@test "a capture to standard output by another name keeps the command's output out" {
	ln -s /proc/self/fd/1 stdout
	lowskid record --stamps-only -o stdout -- echo noise >piped.data 2>log
	grep -x noise log
	lowskid dump --header piped.data 2>warnings | jq_true '.stop_tsc > 0'
	[ ! -s warnings ]
}

@test "results that cannot be written whole leave the earlier ones" {
	echo earlier >out.svg
	run -1 bash -c 'trap "" XFSZ; ulimit -f 1; lowskid flame stacks.folded -o out.svg'
	[[ $output == *'File too large'* ]]
	[ "$(<out.svg)" = earlier ]
	[ ! -e out.svg.1 ]
}

@test "another user's link in a shared directory is not followed" {
	((EUID == 0)) || skip 'it needs root, to be two users'
	echo precious >precious
	mkdir -m 1777 shared
	ln -s ../precious shared/out
	chown -h 65534 shared/out
	run -1 flame_to shared/out
	[[ $output == *"another user's link"* ]]
	[ "$(<precious)" = precious ]
}
