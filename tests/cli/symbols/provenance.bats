#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Programs without a build id, and the bound on the cache.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../perf
load ../checkout

# Two builds of one size, which differ in a function's name.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	objcopy -R .note.gnu.build-id "$CHECKOUT/build/workloads/known-loop" both
	objcopy --redefine-sym step=past both old
	objcopy --redefine-sym step=next both new
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
	cache=$XDG_CACHE_HOME/lowskid/binaries
	cp -p "$BATS_FILE_TMPDIR"/{old,new} .
	cp old program
}

record() {
	map-record lowskid.data "$PWD/program" "${1-true}" "${2-true}"
}

# NAMES [OPTION]...: which of the two functions the stacks have.
names_are() {
	lowskid flame --format folded "${@:2}" >stacks 2>warnings
	cat warnings
	[ "$(grep -ow 'past\|next' stacks | sort -u | xargs)" = "$1" ]
}

# A file's times go in ticks of the kernel's.
tick() {
	sleep 0.02
}

@test "after a rebuild the names come from the cache, or there are none" {
	record
	names_are past
	tick
	cp -p new program
	names_are past
	rm -r cache
	names_are ''
	grep -F 'program: it was rebuilt since the capture (its SHA-1 is '"$(sha1sum <new | cut -c-40)" warnings
	rm program
	cp old program
	names_are past
}

@test "--symfs and a bundle are held to the hash too" {
	record
	lowskid bundle
	rm -r cache program
	names_are past lowskid.bundle/lowskid.data
	mkdir root
	cp new root/program
	names_are '' --symfs root
	cp old root/program
	names_are past --symfs root
}

@test "a bundle has the debug file of such a program" {
	objcopy --only-keep-debug old program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug old program
	record
	lowskid bundle
	rm -r cache program program.debug
	names_are past lowskid.bundle/lowskid.data
}

@test "a rebuild during the recording lends no names" {
	record true 'rm program; cp new program'
	names_are past
	rm -r cache
	for lines in 'true|sleep 0.02; cp new program' 'sleep 0.02; cp new program|true' \
		'cp -p new other; mv other program|true'; do
		cp old program
		record "${lines%|*}" "${lines#*|}"
		names_are ''
		grep -F 'no symbols for' warnings
	done
}

@test "a capture with no hash goes by the time of its own file" {
	step-record lbr lowskid.data ./program 10
	names_are past
	tick
	cp -p new program
	names_are ''
	grep -F 'it has changed since it ran' warnings
	cp old program
	names_are past --symfs /
}

devices_agree() {
	[[ $(perf script -i perf.data --show-mmap-events | grep -m1 "MMAP2.*$PWD/program") == \
		*" $(printf %02x:%02x "$(stat -c %Hd program)" "$(stat -c %Ld program)") "* ]] ||
		skip 'this file system gives perf another device than stat'
}

@test "perf.data goes by that, and by the inode" {
	perf_require
	perf_record -o perf.data -- ./program 30000000
	names_are past perf.data
	tick
	cp new program
	names_are '' perf.data

	# A copy of the capture is younger than the new program.
	cp new other
	mv other program
	tick
	cp perf.data copy.data
	devices_agree
	names_are '' copy.data
	grep -F 'it has replaced the file that ran' warnings
}

@test "perf's build id of a path is not taken for a file that was replaced before perf read it" {
	perf_require
	objcopy --redefine-sym step=past "$CHECKOUT/build/workloads/known-loop" program
	objcopy --redefine-sym past=next program other
	perf_record -o perf.data -- sh -c './program 30000000 && mv other program && ./program 1'
	devices_agree
	[ "$(stat -c %W perf.data)" -gt 0 ] || skip 'this file system keeps no times of birth'
	lowskid report --format json perf.data 2>warnings | holds '.unresolved > 0.8 * .samples'
	grep -F 'it has replaced the file that ran' warnings
	tick
	cp perf.data copy.data
	run -0 lowskid report copy.data
	[[ $output == *"several files ran as $PWD/program"* ]]
}

# NAME GIB DAYS: a file without blocks, which was last used so many days ago.
plant() {
	mkdir -p "${1%/*}"
	truncate -s "$2G" "$1"
	touch -d "$3 days ago" "$1"
}

@test "the cache drops what was used longest ago, and nothing outside it" {
	plant "$cache/.build-id/aa/01" 1 3
	plant "$cache/.sha1/bb/02" 1 2
	plant "$cache/.build-id/aa/03" 1 1
	plant "$cache/.build-id/aa/04.Xy12ab" 1 4
	for outside in "$cache/../linux-6.1/.build-id/aa/05" "$PWD/linked/06" "$PWD/target/07"; do
		plant "$outside" 3 9
	done
	ln -s "$PWD/linked" "$cache/.build-id/cc"
	ln -s "$PWD/target/07" "$cache/.build-id/aa/07"
	record
	[ "$(find . -type f -size +1M -printf '%f\n' | sort | xargs)" = '03 05 06 07' ]
	[ -f "$cache/.sha1/$(sha1sum <old | sed 's|..|&/|; s/ .*//')" ]
}

@test "recording or reading a file is a use of it" {
	record
	kept=$(find "$cache" -type f)
	for use in 'record' 'rm program; names_are past'; do
		touch -d '9 days ago' "$kept"
		eval "$use"
		[ -n "$(find "$kept" -mtime -1)" ]
	done
}

@test "the cache is not pruned under another recorder that is filling it" {
	plant "$cache/.build-id/aa/01" 3 3
	flock --shared "$cache" map-record lowskid.data "$PWD/program" true true
	[ -e "$cache/.build-id/aa/01" ]
	record
	[ ! -e "$cache/.build-id/aa/01" ]
}
