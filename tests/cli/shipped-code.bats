#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names for code that was moved or inherited, and from each form in which symbols are shipped.
# shellcheck disable=SC2154 # bats sets stderr.

bats_require_minimum_version 1.5.0
load ../support/json
load ../support/unprivileged

setup_file() {
	unprivileged_prepare moved-code inlined callers
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

# RECORDER COMMAND...: leaves "capture".
record_by() {
	if [[ $1 == perf ]]; then
		as_user perf record -q -N -e cpu-clock:u -o capture -- "${@:2}"
	else
		lowskid record -q -N -o capture -- "${@:2}"
	fi
}

# Two programs that share a header's inlined function.
programs_build() {
	local name

	printf '%s\n' 'struct tally { long a, b, c, d; };' \
		'static inline void stir(volatile struct tally *t) { t->a = t->a * 31 + t->b * t->c + t->d; }' >stir.h
	printf '%s\n' '#include "stir.h"' 'volatile struct tally all;' \
		'int main(void) { for (long i = 0; i < TURNS; i++) stir(&all); }' >main.c
	for name in 100000000 100000001; do
		cc -O2 -g -DTURNS=$name -o "program$((name % 2))" main.c
	done
}

# FILE [OPTION]...
inlined_is_named() {
	lowskid report --inline --sort symbol,srcline --format json "$@" |
		holds '[.rows[] | select(.symbol == "stir" and .srcline == "stir.h:2").percent] | add > 30'
}

@test "a forked JIT has its own names, and its parent's for the code that it inherited" {
	local recorder

	for recorder in lowskid perf; do
		record_by $recorder moved-code fork 200000000 >maps
		lowskid report --sort symbol,pid --format json capture >report.json
		xargs rm -f <maps
		holds '.rows[:3] | INDEX(.symbol) | keys == ["before_fork", "in_child", "in_parent"] and
			.in_child.pid == .before_fork.pid and .in_child.pid != .in_parent.pid' report.json
	done
}

@test "a program's text keeps its names and its stacks on anonymous memory" {
	record_by lowskid moved-code remap 300000000
	lowskid report --callers moved --format json capture |
		holds '.rows[0].samples > 0.8 * .samples and (.rows[0].symbol | test("main"))'
	record_by perf moved-code remap 300000000
	lowskid report --format json capture | holds '.rows[0].symbol == "moved"'
}

@test "MiniDebugInfo names a stripped program's functions, and a damaged one is said" {
	objcopy --only-keep-debug "$(command -v callers)" names
	objcopy -S --keep-symbol=leaf names
	xz names
	objcopy -S --add-section .gnu_debugdata=names.xz "$(command -v callers)" program
	record_by lowskid ./program 50000
	lowskid report --format json capture | holds '.rows[0].symbol == "leaf"'

	head -c 100 names.xz >cut.xz
	objcopy --update-section .gnu_debugdata=cut.xz program
	run -0 --separate-stderr lowskid report capture
	[[ $stderr == *'.gnu_debugdata is damaged'* ]]
}

@test "sections that zstd has compressed give lines and inlined calls" {
	programs_build
	objcopy --compress-debug-sections=zstd program0
	record_by lowskid ./program0
	inlined_is_named capture
}

@test "dwz's shared file is found by a relative link and goes into a bundle, and its absence is said" {
	programs_build
	mkdir common
	dwz -m common/shared.debug -r program0 program1
	record_by lowskid ./program0
	inlined_is_named capture
	lowskid bundle -o sent capture
	rm -r common
	inlined_is_named sent/lowskid.data
	run -0 --separate-stderr lowskid report --inline capture
	[[ $stderr == *"common/shared.debug"* ]]
}
