#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names for code that was moved or inherited, and from each form in which symbols are shipped.
# shellcheck disable=SC2154 # bats sets stderr.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged
load ../checkout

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

# FILE: the two functions ran for as long as each other.
halves_are_named() {
	lowskid report --format json "$1" |
		holds '[.rows[] | select(.symbol | IN("first", "second")).percent] | length == 2 and min > 30'
}

@test "a perf map's address that is used again has each name for its own time" {
	record_by lowskid moved-code reuse 400000000 | xargs rm -f
	halves_are_named capture
}

@test "a jitdump gives each function of one address its time, its lines and its code" {
	as_user perf record -q -N -k mono -e cpu-clock:u -o perf.data -- moved-code dump 300000000
	lowskid bundle -o sent perf.data
	record_by lowskid moved-code dump 300000000
	rm jit-*.dump
	for file in capture sent/perf.data; do
		halves_are_named $file
		lowskid annotate second --format json $file | holds '[.rows[] | [.insn[:3], .file, .line]] ==
			[["dec", "spin.xs", 20], ["jne", "spin.xs", 20], ["ret", "spin.xs", 21]]'
	done
	run -0 --separate-stderr lowskid report perf.data
	[[ $stderr == *"jitdump of process"*"is missing"* ]]

	record_by perf moved-code dump 100000000
	run -0 --separate-stderr lowskid report capture
	[[ $stderr == *"perf record -k mono"* ]]
}

moved_has_callers() {
	lowskid report --callers moved --format json capture |
		holds '.rows[0].samples > 0.8 * .samples and (.rows[0].symbol | test("main"))'
}

@test "a program's text keeps its names and its stacks on anonymous memory" {
	record_by lowskid moved-code remap 300000000
	moved_has_callers
	record_by perf moved-code remap 300000000
	lowskid report --format json capture | holds '.rows[0].symbol == "moved"'
}

@test "so does a library's text, and text that was moved before -p" {
	cc -O2 -D_GNU_SOURCE -shared -fPIC -o libmoved.so "$CHECKOUT/tests/workloads/moved-code.c"
	cc -o host ./libmoved.so
	record_by lowskid ./host remap 300000000
	moved_has_callers

	mkfifo -m 666 said
	as_user sh -c 'echo $$ >pid; exec ./host remap 100000000000 >said' 3>&- &
	read -r <said
	lowskid record -q -N -o capture -p "$(<pid)" -- sleep 0.2
	kill "$(<pid)"
	moved_has_callers
}

# The recorder must open the program at once: it is gone before the rings are first drained.
# With -N the unwinder is then still at work when all else has been closed.
short_run_is_named() {
	local option

	for option in -q -qN; do
		lowskid record $option -F 300 -K none -o capture -- "$@" 50000
		lowskid flame --format folded capture >stacks
		grep -E '^_start;.*main;.*leaf [0-9]+$' stacks
		run -1 grep -E '^\[truncated].*leaf' stacks
	done
}

memfd_run_is_named() {
	short_run_is_named /usr/bin/python3 -c "if True:
		import os, sys
		fd = os.memfd_create('loaded')
		os.write(fd, open(sys.argv[1], 'rb').read())
		os.execve(fd, sys.argv[1:], {})" "$1"
}

@test "a short process that runs from a memfd has its names and its stacks" {
	memfd_run_is_named "$(command -v callers)"
	lowskid bundle -o sent capture
	rm -r .cache
	lowskid report --format json sent/lowskid.data | holds 'any(.rows[]; .symbol == "leaf")'
}

@test "so has one without a build id" {
	objcopy -R .note.gnu.build-id "$(command -v callers)" program
	memfd_run_is_named program
}

@test "and so has one in a container" {
	as_user unshare -Urm true || skip 'users may make no namespaces here'
	as_user mkdir inside
	short_run_is_named unshare -Urm sh -c \
		"mount -t tmpfs own inside && cp $(command -v callers) inside && exec inside/callers \$0"
}

@test "a program that was overwritten is read from its next copy" {
	as_user cp "$(command -v callers)" first
	lowskid record -q -F 300 -o capture -- sh -c \
		'cp first second && ./first 1 && sleep 0.1 && : >first && ./second 50000 && rm second'
	lowskid flame --format folded capture | grep -E '^_start;.*main;.*leaf [0-9]+$'
}

@test "split DWARF is read loose, moved, packed and from a bundle, and its absence is said" {
	programs_build
	mkdir build
	cc -O2 -g -gsplit-dwarf -DTURNS=100000000 -c -o build/main.o main.c
	cc -o build/program build/main.o
	record_by lowskid build/program
	inlined_is_named capture
	lowskid bundle -o sent capture
	mkdir moved
	cp build/program moved
	mv build/main.dwo moved
	inlined_is_named sent/lowskid.data
	run -0 --separate-stderr lowskid report --inline capture
	[[ $stderr == *"build/main.dwo is missing"* ]]
	record_by lowskid moved/program
	inlined_is_named capture

	# binutils' dwp knows only DWARF 4. tests/full has LLVM's.
	echo 'int other(int a) { return a + 1; }' >other.c
	cc -O2 -gdwarf-4 -gsplit-dwarf -DTURNS=100000000 -c other.c main.c
	cc -o packed other.o main.o
	dwp -e packed
	rm ./*.dwo
	record_by lowskid ./packed
	inlined_is_named capture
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

@test "debuginfod gives dwz's shared file" {
	programs_build
	dwz -m shared.debug -M /nowhere/shared.debug program0 program1
	record_by lowskid ./program0
	id=$(readelf -n shared.debug | awk '/Build ID/ { print $3 }')
	mkdir -p "server/buildid/$id"
	mv shared.debug "server/buildid/$id/debuginfo"
	run ! inlined_is_named capture
	DEBUGINFOD_CACHE_PATH=$PWD/fetched DEBUGINFOD_URLS=file://$PWD/server inlined_is_named capture
}
