#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names that need another kernel or root: the kernel's, its vDSO's, and a container's.

bats_require_minimum_version 1.5.0
load ../support/guest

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
}

guest_main() {
	set -e
	lowskid record -e instructions:uppp -c 10007 -o loader.data -- loader 250000 -- stacks-static fork 250000
	guest_container

	# This directory is on 9p, which is a module.
	lowskid record -e instructions:k -c 100003 --kernel-stacks --call-graph lbr -o kernel.data -- \
		dd if=/dev/zero of=zeroes bs=512 count=3000 status=none
	grep -i ' [tw] ' /proc/kallsyms >kallsyms
}

setup_file() {
	guest_run guest_main
}

@test "a batch that spans an exec has the mappings and the name of each sample's own time" {
	lowskid report --sort symbol,comm,pid --format json loader.data |
		holds '[.rows[] | select(.symbol == "spin") | .comm == "stacks-static" and (.samples - 100 | fabs) <= 3] ==
			[true, true] and any(.rows[]; .symbol == "clock_read" and .comm == "loader")'
}

@test "the vDSO is the guest's, from the capture" {
	lowskid report --format json loader.data |
		holds 'any(.rows[]; .dso == "[vdso]" and (.symbol | endswith("time")) and .samples > 10)'
}

@test "a JIT's map comes from a container with its own ids" {
	lowskid report --format json container.data |
		holds 'any(.rows[]; .symbol == "LazyCompile:*hot app@1.js" and (.samples - 100 | fabs) <= 3)'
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
