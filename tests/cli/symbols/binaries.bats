#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Finding the code of a capture: bundles, debuginfod and JIT maps. tests/guest/symbols.bats has the cache.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../perf
load ../checkout

setup() {
	workloads=$CHECKOUT/build/workloads
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
}

# A capture of a stripped program, whose debug file is beside it.
split_record() {
	objcopy --only-keep-debug "$workloads/stacks-static" engine.debug
	objcopy --strip-all --add-gnu-debuglink=engine.debug "$workloads/stacks-static" engine
	step-record lbr lowskid.data ./engine tail 100
	id=$(readelf -n engine | awk '/Build ID/ { print $3 }')
}

has_lines() {
	lowskid report --sort symbol,srcline --format json "$@" |
		holds 'any(.rows[]; .symbol == "spin" and (.srcline | startswith("stacks.c:")))'
}

lacks_lines() {
	lowskid report --sort symbol,srcline --format json |
		holds 'all(.rows[]; .srcline // "" | startswith("stacks.c:") | not)'
}

@test "bundle: the directory answers alone, wherever it is moved" {
	split_record
	lowskid flame --format folded >before
	lowskid bundle -o made
	rm engine engine.debug
	lacks_lines
	mv made moved
	has_lines moved/lowskid.data
	(cd moved && lowskid flame --format folded) | diff before -
	[ "$(stat -c %a moved moved/lowskid.data | xargs)" = '700 600' ]
}

@test "bundle: it never writes into an old directory, and says what is missing" {
	split_record
	mkdir taken
	run -1 lowskid bundle -o taken
	run -2 lowskid bundle - <lowskid.data
	rm engine
	run -0 lowskid bundle
	[[ $output == *"1 binaries are missing"* ]]
}

@test "debuginfod gives the binary and its debug file, only once it is set up" {
	split_record
	mkdir -p "server/buildid/$id"
	mv engine "server/buildid/$id/executable"
	mv engine.debug "server/buildid/$id/debuginfo"
	export DEBUGINFOD_CACHE_PATH=$PWD/fetched
	DEBUGINFOD_URLS='' lacks_lines
	[ ! -e fetched ]
	DEBUGINFOD_URLS=file://$PWD/server has_lines
}

@test "a JIT's perf map names its code as in perf, and goes into a bundle" {
	perf_require
	map=$(perf_record -g -o perf.data -- "$workloads/jit" 200000000)
	theirs=$(perf script -G -F ip,sym | grep -c -F 'LazyCompile:*hot app@1.js')
	lowskid bundle
	rm "$map"
	((theirs > 50))
	lowskid report --format json lowskid.bundle/perf.data | holds "
		.rows[0] | .symbol == \"LazyCompile:*hot app@1.js\" and .samples == $theirs and
		(.dso | startswith(\"[jit \"))"
	lowskid report --format json perf.data | holds '.rows[0].dso == "[anon]"'
}

@test "a perf map may have 0x, CRLF and broken lines, and a reused address is warned of" {
	perf_require
	map=$(perf_record -o perf.data -- "$workloads/jit" 100000000)
	read -r start size _ <"$map"
	rm "$map"
	mkdir tmp
	printf 'nonsense\n0x%s 0x%s old\r\n\n0x%s\t%s new one\r\n12 ' "$start" "$size" "$start" "$size" >".$map"
	run -0 --separate-stderr lowskid report --symfs . --format json
	holds '.rows[0].symbol == "new one"' <<<"$output"
	[[ ${stderr:?} == *"reused the addresses of 1 JIT functions"* ]]
}
