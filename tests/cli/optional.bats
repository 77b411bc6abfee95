#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The tool without its optional libraries. It starts from the built objects, so few are compiled.

bats_require_minimum_version 1.5.0
load ../support/json
load ../support/same

build_without() {
	env -u MAKEFLAGS make -s -C "$BATS_TEST_DIRNAME/../.." BUILD="$1" WITHOUT="$2" "$1/lowskid"
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir build
	cp -a "$BATS_TEST_DIRNAME/../../build/user" build
	build_without "$PWD/build" 'csv ipt zydis' >told
}

setup() {
	least=$BATS_FILE_TMPDIR/build/lowskid
	formats=$BATS_TEST_DIRNAME/../formats/1
	workloads=$BATS_TEST_DIRNAME/../../build/workloads
	cd "$BATS_TEST_TMPDIR" || return
}

# LIBRARY ARGUMENT...
refuses() {
	run -1 "$least" "${@:2}"
	[[ $output == *"needs $1, which this lowskid was built without; install it ("* ]]
}

@test "the build says once what it leaves out, and links none of it" {
	[ "$(grep -c '^Building without' "$BATS_FILE_TMPDIR/told")" -eq 3 ]
	run -0 build_without "${least%/*}" 'csv ipt zydis'
	[ -z "$output" ]
	readelf -d "$least" | grep NEEDED >needed
	run -1 grep -E 'libcsv|libipt|libZy' needed
}

@test "what needs a missing library names it, and the fix" {
	printf 'start,end\n1,2\n3,5\n' >table.csv
	step-branches branches.data cycles 53 >/dev/null
	refuses 'Zydis 4' annotate "$formats/book.data"
	refuses 'Zydis 4' edges branches.data
	refuses libipt path "$formats/bundle/lowskid.data"
	refuses libipt path --show packets "$formats/bundle/lowskid.data"
	refuses libcsv tail table.csv
}

@test "a table that would show instructions says why it does not" {
	step-record fp lowskid.data "$workloads/stacks-static" recursion 3
	run -0 "$least" report --sort insn
	[[ $output == *'showing instructions needs Zydis 4'* ]]
}

# FILTER ARGUMENT...: both tools' JSON is the same, once jq has applied the filter.
agree() {
	same <("$least" "${@:2}" --format json | jq "$1") <(lowskid "${@:2}" --format json | jq "$1")
}

@test "the main reading commands give the same answers" {
	agree 'del(.stacks)' report "$formats/book.data"
	agree . tail "$formats/book.data"
	agree . tail "$formats/flight.data"
	for file in "$formats"/{amd,book,flight,bundle/lowskid}.data; do
		PATH=${least%/*}:$PATH "$formats/../digest" "$file" "${file%.data}.digest" |
			same - "${file%.data}.digest"
	done
}

@test "stacks reach the leaf by each method, and from DWARF nearly all are whole" {
	for method in lbr fp dwarf; do
		echo $method
		step-record $method lowskid.data "$workloads/stacks-fp" recursion 3
		"$least" flame --no-inline --format folded >stacks
		grep -E 'main;case_recursion;(descend;)+going_down;spin ' stacks
	done
	# Only the machine code tells where the C runtime's functions without a table return to.
	"$least" report --format json | holds '.stacks.whole > 0.999 * .samples'
}
