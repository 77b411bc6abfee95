#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names for what is captured. One boot records every case, and the host reads the files.

bats_require_minimum_version 1.5.0
load guest

guest_record() {
	lowskid record -e instructions:uppp -c 10007 -o "$1.data" -- "${@:2}"
}

# Its /tmp, with the program and the perf map, is gone when it ends. The cache is a user's.
guest_container() {
	mkdir -m 777 /var/tmp/user
	cp "$(command -v jit)" /var/tmp
	SUDO_UID=65534 SUDO_GID=65534 XDG_CACHE_HOME=/var/tmp/user \
		lowskid record -e instructions:uppp -c 10007 -o /var/tmp/user/container.data --as-root -- \
		unshare --mount --pid --fork sh -c 'mount -t tmpfs own /tmp && cp /var/tmp/jit /tmp/inside &&
			/tmp/inside 500000 1' >/dev/null
	find /var/tmp/user -mindepth 1 -printf '%U\n' | sort -u >cache.owners
	mv /var/tmp/user/container.data .
	cp -r /var/tmp/user cache
	XDG_CACHE_HOME=/var/tmp/unused lowskid record -N -o /tmp/unkept.data -- true
	[[ ! -e /var/tmp/unused ]]
}

guest_main() {
	local work=250000

	set -e
	guest_record loader loader $work "$CHECKOUT"/build/workloads/{first,second}.so -- \
		stacks-static fork $work
	guest_record names names $work
	guest_record separate ./separate library $work
	guest_record rebuilt ./rebuilt library $work
	XDG_CACHE_HOME=/var/tmp/hashed guest_record plain ./plain library $work
	cp -r /var/tmp/hashed hashed

	lowskid record -e instructions:uppp -c 10007 -o jit.data -- jit 500000 >/dev/null
	guest_container

	# This directory is on 9p, which is a module.
	lowskid record -e instructions:k -c 100003 --kernel-stacks --call-graph lbr -o kernel.data -- \
		dd if=/dev/zero of=zeroes bs=512 count=3000 status=none
	grep -i ' [tw] ' /proc/kallsyms >kallsyms
}

setup_file() {
	local program=$CHECKOUT/build/workloads/stacks

	cd "$BATS_FILE_TMPDIR" || return
	make -s -C "$CHECKOUT" workloads
	objcopy --only-keep-debug "$program" separate.debug
	objcopy --strip-all --add-gnu-debuglink=separate.debug "$program" separate
	cp "$program" rebuilt
	objcopy -R .note.gnu.build-id "$program" plain
	guest_run guest_main
	objcopy -R .note.gnu.build-id "$program-fp" plain
	cp "$program-fp" rebuilt
}

# CASE SYMBOL OBJECT [SPINS]: it has the 100 samples of each of its spins.
has() {
	lowskid report --format json "$1.data" | tee /dev/stderr |
		jq_true --arg symbol "$2" --arg dso "$3" --argjson spins "${4:-1}" \
			'any(.rows[]; .symbol == $symbol and .dso == $dso and (.samples - 100 * $spins | fabs) <= 3)'
}

@test "two libraries loaded in turn are told apart" {
	has loader first_spin first.so
	has loader second_spin second.so
}

@test "an exec replaces the mappings and the name, and a fork keeps them" {
	has loader spin stacks-static 2
	lowskid report --sort symbol,comm,pid --format json loader.data |
		holds '[.rows[] | select(.symbol == "spin") | .comm] == ["stacks-static", "stacks-static"]'
}

@test "the vDSO is the guest's, from the capture" {
	lowskid report --format json loader.data |
		holds 'any(.rows[]; .dso == "[vdso]" and (.symbol | endswith("time")) and .samples > 10)'
}

@test "C++ and Rust names are demangled" {
	has names 'market::Book<long>::match' names
	has names book::Level::insert names
	has names book::orders::cancel names
}

@test "a separate debug file gives names and lines" {
	has separate spin separate
	lowskid report --sort srcline --format json separate.data | holds '.rows[0].srcline | startswith("stacks.c:")'
}

@test "a rebuilt program is noticed and lends no names" {
	has rebuilt '[unknown]' rebuilt
	run -0 lowskid report rebuilt.data
	[[ $output == *"rebuilt since the capture"* ]]
}

@test "so is one without a build id, and the cache has the one that ran" {
	has plain '[unknown]' plain
	XDG_CACHE_HOME=$PWD/hashed has plain spin plain
}

@test "a JIT's map goes into the capture, also from a container with its own ids" {
	for file in jit container; do
		lowskid report --format json $file.data |
			holds 'any(.rows[]; .symbol == "LazyCompile:*hot app@1.js" and (.samples - 100 | fabs) <= 3)'
	done
}

@test "a container's program is kept in the cache of the user who ran sudo" {
	[ "$(<cache.owners)" = 65534 ]
	run -0 lowskid bundle -o without container.data
	[[ $output == *"no symbols for /tmp/inside"* ]]
	XDG_CACHE_HOME=$PWD/cache run -0 lowskid bundle -o with container.data
	[[ $output != *"/tmp/inside"* ]]
}

@test "kernel and module samples have the names of the guest's kallsyms" {
	lowskid dump --only samples --format json kernel.data |
		jq -r 'select(.ip | startswith("0xffff")) | "\(.ip[2:]) ~ \(.symbol | split(" ")[0]) \(.dso)"' >named
	# The debug kernel has 9p built in.
	[[ ${RIG_KERNEL-} == debug ]] || grep -q ' \[9pnet]$' named
	# In address order, each sample follows the names of its own function.
	LC_ALL=C sort kallsyms named | awk '
		$2 != "~" { names = ($1 == start ? names : " ") $3 " "; start = $1 ""; dso = $4 ? $4 : "[kernel]"; next }
		{ total++ }
		index(names, " " $3 " ") && $4 == dso { right++; next }
		{ print; wrong += $3 != "[unknown]" }
		END { exit wrong || total < 100 || right < 0.98 * total }'
}

@test "perf gives the export's kernel samples the same names" {
	lowskid export --to perf -o kernel.perf kernel.data
	lowskid export --to kallsyms -o exported kernel.data
	theirs=$(perf script -f -i kernel.perf --kallsyms exported -G -F ip,sym | grep -c ' vfs_write$')
	((theirs))
	lowskid report --format json kernel.data |
		holds ".rows[] | select(.symbol == \"vfs_write\").samples == $theirs"
}

@test "a kernel stack goes on into the program's" {
	lowskid flame --no-inline --format folded kernel.data |
		grep -E '^_start;.*write;entry_SYSCALL_64[a-z_]*;do_syscall_64;.*vfs_write;.*v9fs_'
}
