#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The parts of roofline and explain that need no module.

bats_require_minimum_version 1.5.0
load ../../support/json

setup_file() {
	export XDG_CACHE_HOME=$BATS_FILE_TMPDIR
	lowskid roofline --peaks --format json >"$BATS_FILE_TMPDIR/peaks.json"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# 100 GFLOP/s in FP32, 50 in FP64, and 10 GB/s.
peaks_plant() {
	echo '{ "threads": 1, "roofs": [{ "name": "<b>", "bits": 32, "bytes": 0, "rate": 1e11 },
		{ "name": "AVX2", "bits": 64, "bytes": 0, "rate": 5e10 },
		{ "name": "DRAM", "bits": 0, "bytes": 1, "rate": 1e10 }] }' >"$(echo lowskid/peaks-*.json)"
}

@test "--peaks has both precisions and the levels of memory, and later runs reuse them" {
	holds '[.roofs[:2][] | [.name, .bits]] == [["SSE", 32], ["SSE", 64]] and
		.roofs[-1].name == "DRAM" and all(.roofs[]; (.gflops // .gbytes) > 0)' peaks.json
	lowskid roofline --flops 1 --bytes 1 --format json | jq .roofs | diff - <(jq .roofs peaks.json)
}

@test "a point by hand gets the ridge, the bound and the headroom" {
	peaks_plant
	lowskid roofline --flops 2e9 --bytes 8e9 --time 2s --format json |
		holds '.points[0] | [.intensity, .ridge, .bound, .headroom] == [0.25, 10, "bandwidth", 2.5]'
	lowskid roofline --flops 8e9 --bytes 1e9 --precision 64 --format json -o point.svg |
		holds '.points[0] | [.ridge, .bound, .headroom] == [5, "compute", null]'
	lowskid roofline --flops 8e9 --bytes 1e9 -o - >point.svg
	grep -F '&#60;b&#62;' point.svg
	run -1 grep -E 'nan|inf' point.svg
}

@test "without a precision, there is no verdict that depends on it" {
	peaks_plant
	lowskid roofline --flops 8e9 --bytes 1e9 --time 1s --format json |
		holds '(.points[0] | [.bits, .bound, .headroom] == [null, null, null]) and
			(.verdict | test("10 FLOP/byte in FP32 and 5 in FP64.*--precision"))'
	lowskid roofline --flops 8e9 --bytes 1e9 --time 1s --precision 32 --format json |
		holds '.points[0] | [.bits, .bound, .headroom] == [32, "bandwidth", 10]'
	lowskid roofline --flops 2e10 --bytes 1e9 --time 1s --format json |
		holds '.points[0] | [.bound, .headroom] == ["compute", null]'
}

@test "the roofs of another machine are not taken for this one's" {
	peaks_plant
	sed -i 's/"threads"/"machine": "another", &/' lowskid/peaks-*.json
	run -0 lowskid roofline --flops 1 --bytes 1
	[[ $output == *measuring* && $output != *'<b>'* ]]
}

@test "a damaged cache is measured again, and bad calls are refused" {
	echo '{ "threads": 1, "roofs": [' >"$(echo lowskid/peaks-*.json)"
	run -0 lowskid roofline --flops 1 --bytes 1
	[[ $output == *measuring* ]]
	run -2 lowskid roofline --flops 1
	run -2 lowskid roofline --flops nan --bytes 1
	run -2 lowskid roofline --flops 1 --bytes 1 --level L9
	run -2 lowskid roofline
	run -2 lowskid roofline --flops 1 --bytes 1 -o - --format json
}

@test "explain names the steps that cannot run, does the rest, and keeps outside text as text" {
	run -0 --separate-stderr lowskid explain --driver perf --format json --keep-private -- sh -c 'sleep 0.3' '<script>'
	holds '.activity == "waiting" and (.skipped | keys - ["flame"]) == ["roofline", "topdown"]' <<<"$output"
	grep -F '&#60;script&#62;' explain.html
	run -1 grep -F '<script>' explain.html
	run -3 lowskid explain --driver perf -- sh -c 'echo ran >>count; exit 3'
	[ "$(wc -l <count)" -eq 1 ]
}
