#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The kernel's and a module's lines, inlined calls and code. The truth is addr2line's and objdump's.
# shellcheck disable=SC2154 # bats sets stderr.

bats_require_minimum_version 1.5.0
load ../../support/guest

guest_main() {
	set -e
	# This directory is on 9p, which is a module.
	lowskid record -N -e instructions:kpp -c 10007 -o kernel.data -- \
		dd if=/dev/zero of=zeroes bs=512 count=3000 status=none
	perf record -q -e instructions:k -c 100003 -o perf.data -- dd if=/dev/zero of=/dev/null count=30000 status=none
	lowskid annotate --format json vfs_write kernel.data >running.json
	lowskid bundle -o sent kernel.data
	grep -w -e _text -e p9_client_rpc /proc/kallsyms >kallsyms
}

setup_file() {
	VMLINUX=$("$CHECKOUT/tests/rig/fetch" vmlinux "${RIG_KERNEL:-6.1}")
	export VMLINUX
	guest_run guest_main
}

# FILE SYMBOL: how far the guest had that from where the file has it.
shift_of() {
	echo $((0x$(awk -v name="$2" '$3 == name { print $1 }' kallsyms) - \
		0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')))
}

lines_shorten() {
	sed 's|.*/||; s/ (discriminator.*//; s/.*:?$/none/'
}

# DSO FILE SYMBOL [OPTION]...: each sampled address has the same line for each of its inlined calls.
lines_agree() {
	local distance address line

	distance=$(shift_of "$2" "$3")
	lowskid report -k "$VMLINUX" -d "$1" --sort insn,srcline --format json kernel.data |
		jq -r '.rows[] | "\(.address) \(.srcline // "none" | split("/")[-1])"' >ours
	(($(wc -l <ours) > 300))
	while read -r address _; do
		printf '%x\n' $((address - distance))
	done <ours >addresses
	addr2line <addresses -e "$2" "${@:4}" | lines_shorten >theirs
	paste -d ' ' ours theirs addresses | awk '$2 != $3' >disputed
	echo "# $(wc -l <disputed) of $(wc -l <ours) differ" >&3
	(($(wc -l <disputed) < 10))
	# With DWARF 5, binutils 2.40 gives the unit's own file for a function that begins in a header.
	while read -r _ line _ address; do
		[ "$(llvm-addr2line-14 -e "$2" "0x$address" | lines_shorten)" = "$line" ]
	done <disputed
}

@test "the kernel's lines are addr2line's" {
	lines_agree '[kernel]' "$VMLINUX" _text
}

@test "and so are a module's, from the debug package around vmlinux" {
	lines_agree '[9pnet]' "$(find "${VMLINUX%/boot/*}" -name 9pnet.ko)" p9_client_rpc -j .text
}

@test "the inlined functions of an instruction are addr2line's" {
	distance=$(shift_of "$VMLINUX" _text)
	lowskid report -k "$VMLINUX" -d '[kernel]' --inline --sort symbol,insn --format json kernel.data |
		jq -r '.rows[] | select(.inlined) | "\(.address) \(.symbol | split(" ")[0] | split(".")[0])"' >ours
	while read -r address _; do
		printf '%x\n' $((address - distance))
	done <ours >addresses
	addr2line <addresses -f -e "$VMLINUX" | sed -n 's/\..*//; 1~2p' | paste -d ' ' ours - |
		awk '$2 != $3 { print; wrong++ } END { print "# " NR - wrong " of " NR; exit NR < 300 || wrong }' >&3
}

@test "without a debug file the code is the running kernel's, and a bundle keeps it" {
	holds '(.rows | length > 100) and all(.rows[]; .insn != null and .line == null) and
		any(.rows[]; .insn | test("^call .*<rw_verify_area>"))' running.json
	lowskid annotate --format json vfs_write sent/lowskid.data | jq .rows | diff - <(jq .rows running.json)
	lowskid annotate vfs_write kernel.data | grep -F "its code needs the kernel's debug package"
}

@test "with one, annotate has lines and fields" {
	lowskid annotate -k "$VMLINUX" --format json vfs_write kernel.data |
		holds 'any(.rows[]; .file | endswith("fs/read_write.c")) and
			any(.rows[]; .type == "file" and .field == "f_mode")'
	# As an installed package, or from debuginfod, it is found by its build id.
	id=$(readelf -n "$VMLINUX" | awk '/Build ID/ { print $3 }')
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
	ln -s "$VMLINUX" "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	lowskid annotate --symfs root vfs_write kernel.data | grep -F read_write.c:
	mkdir -p "server/buildid/$id"
	ln -s "$VMLINUX" "server/buildid/$id/debuginfo"
	DEBUGINFOD_CACHE_PATH=$PWD/fetched DEBUGINFOD_URLS=file://$PWD/server \
		lowskid annotate vfs_write kernel.data | grep -F read_write.c:
}

@test "perf.data of another machine gets its names from vmlinux" {
	theirs=$(perf script -f -k "$VMLINUX" -i perf.data -F ip,sym | grep -c ' vfs_write$')
	((theirs))
	lowskid report -k "$VMLINUX" --format json perf.data |
		holds ".rows[] | select(.symbol == \"vfs_write\").samples == $theirs"
}

@test "another kernel's vmlinux is refused" {
	run -1 lowskid report -k "$(find "${VMLINUX%/boot/*}" -name 9p.ko)" kernel.data
	[[ $output == *"build id is"*"--vmlinux takes"* ]]
}
