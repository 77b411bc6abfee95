#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names for what record captures on this machine.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged
load ../checkout

WORK=100000000

setup_file() {
	unprivileged_prepare loader names jit stacks stacks-static stacks-fp
	install -t "$SHARED/bin" "$CHECKOUT"/build/workloads/{first,second}.so
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

record() {
	lowskid record -e cpu-clock:u -c 100003 "$@"
}

# SYMBOL OBJECT [OPTION]...: its loop runs for over 10 ms.
has() {
	lowskid report --format json "${@:3}" | tee /dev/stderr | jq_true --arg symbol "$1" --arg dso "$2" \
		'any(.rows[]; .symbol == $symbol and .dso == $dso and .samples > 50)'
}

@test "two libraries loaded in turn are told apart" {
	record -- loader $WORK "$SHARED"/bin/{first,second}.so
	has first_spin first.so
	has second_spin second.so
}

@test "an exec replaces the mappings and the name, and a fork keeps them" {
	record -- loader 1000 -- stacks-static fork $WORK
	has spin stacks-static
	lowskid report --sort symbol,comm,pid --format json |
		holds '[.rows[] | select(.symbol == "spin") | .comm] == ["stacks-static", "stacks-static"]'
}

@test "C++ and Rust names are demangled" {
	record -- names $WORK
	has 'market::Book<long>::match' names
	has book::Level::insert names
	has book::orders::cancel names
}

@test "a separate debug file gives names and lines" {
	objcopy --only-keep-debug "$SHARED/bin/stacks" separate.debug
	objcopy --strip-all --add-gnu-debuglink=separate.debug "$SHARED/bin/stacks" separate
	record -- ./separate library $WORK
	has spin separate
	lowskid report --sort srcline --format json | holds '.rows[0].srcline | startswith("stacks.c:")'
}

@test "a rebuilt program is noticed and lends no names, and -N keeps no copy" {
	cp "$SHARED/bin/stacks" rebuilt
	record -N -- ./rebuilt library $WORK
	[ ! -e .cache ]
	cp "$SHARED/bin/stacks-fp" rebuilt
	has '[unknown]' rebuilt
	run -0 lowskid report
	[[ $output == *"rebuilt since the capture"* ]]
}

@test "so is one without a build id, and the cache has the one that ran" {
	objcopy -R .note.gnu.build-id "$SHARED/bin/stacks" plain
	record -- ./plain library $WORK
	objcopy -R .note.gnu.build-id "$SHARED/bin/stacks-fp" plain
	has spin plain
	rm -r .cache
	has '[unknown]' plain
}

@test "a JIT's map goes into the capture" {
	map=$(record -- jit $WORK)
	rm "$map"
	lowskid report --format json | holds '.rows[0] | .symbol == "LazyCompile:*hot app@1.js" and .samples > 50'
}
