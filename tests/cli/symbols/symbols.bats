#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/same
load ../checkout

setup() {
	workloads=$CHECKOUT/build/workloads
	cd "$BATS_TEST_TMPDIR" || return
}

record() {
	step-record lbr lowskid.data "$@"
}

# SYMBOL OBJECT [OPTION]...: it has all 400 instructions of its loop, and few more.
has() {
	lowskid report --format json "${@:3}" | jq_true --arg symbol "$1" --arg dso "$2" \
		'any(.rows[]; .symbol == $symbol and .dso == $dso and .samples >= 400 and .samples < 420)'
}

@test "libraries at one address, the vDSO and an exec are told apart" {
	record "$workloads/loader" 100 "$workloads"/{first,second}.so -- "$workloads/stacks-static" library 100
	has first_spin first.so
	has second_spin second.so
	has spin stacks-static
	lowskid report --format json | jq_true 'any(.rows[]; .dso == "[vdso]" and (.symbol | endswith("time")))'
	lowskid report --sort comm --format json | jq_true '[.rows[].comm] | sort == ["loader", "stacks-static"]'
}

@test "C++ and Rust names are demangled" {
	record "$workloads/names" 100
	has 'market::Book<long>::match' names
	has book::Level::insert names
	has book::orders::cancel names
}

@test "lines are addr2line's, and instructions start where objdump's do" {
	record "$workloads/stacks" recursion 10
	lowskid report --sort dso,srcline,insn --format json |
		jq -r '.rows[] | select(.dso == "stacks" and .srcline) | "\(.address) \(.srcline) \(.insn)"' >ours
	[ "$(wc -l <ours)" -gt 50 ]
	cut -d' ' -f1 ours | addr2line -s -e "$workloads/stacks" | cut -d' ' -f1 | diff - <(cut -d' ' -f2 ours)

	objdump -d --no-show-raw-insn "$workloads/stacks" | awk '$2 == "call" { print "0x" $1 }' | tr -d : >calls
	awk '$3 ~ /^call/ { print $1 }' ours | sort | same - <(cut -d' ' -f1 ours | grep -Fxf calls | sort)
}

@test "inlined calls are addr2line's, also in a lambda and with split debug information" {
	record "$workloads/inlined"
	inline-frames lowskid.data inlined | grep -v '^0x.* at ?$' >ours
	[ "$(grep -c 'inlined by' ours)" -gt 300 ]
	grep -o '^0x[0-9a-f]*' ours | addr2line -afipsC -e "$workloads/inlined" >theirs
	diff <(sed 's/.* at //; s|.*/||' ours) <(sed 's/ (discriminator.*//; s/.* at //' theirs)

	record "$workloads/inlined-split"
	inline-frames lowskid.data inlined-split >apart
	for frames in ours apart; do
		grep -A2 ': innermost at' $frames | grep -A1 'by) book::Level::middle at inlined.cc' |
			grep -q 'by) main::{lambda'
		grep -q ': {lambda at inlined.cc:[0-9]*} at ' $frames
	done
}

@test "inlined functions are frames in a flame graph, and rows if report is asked" {
	record "$workloads/inlined"
	lowskid flame --format folded | grep -E ';main;[^;]*lambda[^;]*;book::Level::middle;called;innermost [0-9]{3}$'
	lowskid flame --format folded --no-inline | grep -E ';main;[^;]*lambda[^;]*;called [0-9]{3}$'
	lowskid flame | grep -F '<title>innermost (inlined; '
	lowskid report --format json | jq_true 'all(.rows[]; .symbol != "innermost")'
	lowskid report --inline --children --format json | jq_true '.rows | INDEX(.symbol) |
		.innermost.inlined and .innermost.samples >= 600 and (.called.inlined | not) and
		(.called.samples | number) < 10 and .["book::Level::middle"].inclusive_samples >= (.innermost.samples | number)'
	lowskid report --inline --callers innermost --format json |
		jq_true '[.rows[].symbol] | sort == ["book::Level::middle", "called"]'
}

@test "a separate debug file is found by its link and by build id" {
	objcopy --only-keep-debug "$workloads/stacks-static" program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug "$workloads/stacks-static" program
	record ./program library 100
	has spin program
	lowskid report --sort srcline | grep stacks.c:

	id=$(readelf -n program | awk '/Build ID/ { print $3 }')
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
	mv program.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	lowskid report --format json | jq_true 'all(.rows[]; .symbol != "spin")'
	mv program root/
	has spin program --symfs root
}

@test "a debug file of another build is not used" {
	objcopy --only-keep-debug "$workloads/stacks-lazy" program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug "$workloads/stacks-static" program
	record ./program library 100
	lowskid report --format json | jq_true 'all(.rows[].symbol; test("^program[+]0x|@plt$|unknown|^_start$"))'
}

@test "a stripped program still has its functions and whole stacks" {
	strip -o program "$workloads/stacks-static"
	record ./program library 100
	has "program+0x$(nm "$workloads/stacks-static" | awk '$3 == "spin" { sub(/^0*/, ""); print $1 }')" program
	lowskid report --format json | jq_true '.stacks.whole == .samples'
}

@test "a rebuilt program lends no names, and --symfs finds the old one" {
	cp "$workloads/stacks-static" program
	record ./program library 100
	mkdir -p "old$PWD"
	mv program "old$PWD/"
	cp "$workloads/stacks-lazy" program

	run -0 --separate-stderr lowskid report --format json
	[[ ${stderr:?} == *"program: it was rebuilt since the capture"*--symfs* ]]
	jq_true '[.rows[].symbol] == ["[unknown]"] and .unresolved == .samples' <<<"$output"
	has spin program --symfs old
}

@test "a program that became a pipe does not hang the report" {
	cp "$workloads/stacks-static" program
	record ./program library 100
	rm program
	mkfifo program
	run -0 timeout 20 lowskid report
	[[ $output == *"not a regular file"* ]]
}
