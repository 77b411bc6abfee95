#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# No option of a reading command is accepted and ignored.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake-waits whole lowskid.data
	echo 'main;work 1' >stacks
}

# STATUS: lines of 'ARGUMENTS|MESSAGE' on standard input.
all_refused() {
	local arguments message failed=0
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086
		run lowskid $arguments </dev/null
		[[ $status == "$1" && $output == *"$message"* ]] && continue
		echo "lowskid $arguments: $status ${output:0:200}"
		failed=1
	done
	return $failed
}

@test "options: one that the format or the table has no use for is refused" {
	all_refused 2 <<-EOF
		report --limit 1 --format json|--limit is for text
		mem --limit 1 --format csv|--limit is for text
		annotate --limit 1 --format json|--limit is for text
		annotate --source-dir nowhere|--source-dir takes a directory
		edges --limit 1 --format dot|--limit is for text
		edges --show loops --format json|JSON has every table
		offcpu --limit 1 --format svg|--limit is for text
		offcpu --limit 1 --table interrupts|is complete
		offcpu --state blocked --table threads|--state chooses among waits
		offcpu --hide poll --table interrupts|--hide chooses among waits
		path --limit 1 --format csv|--limit is for text
		path --limit 1 --show branches|--limit is for calls and partings
		dump --header --only samples|--header prints no events
		dump --header -p 7|--header prints no events
		dump --header --format csv|--header prints JSON
		dump --only kernel -S poll|-S chooses among samples
		flame --format folded --title mine|no heading
		export --to kallsyms -p 7|leave out the filters
		export --to bolt -S main|a whole file
		export --to llvm --hide poll|a whole file
	EOF
}

@test "options: one that the file has no use for is refused" {
	fake-waits bare bare.data
	fake-perf kernel | head -c -216 >empty.data
	fake-accesses trace.data "{'trace': {'flags': 1, 'timeless': true}, 'capture': {'call_graph': 'fp'}}"
	all_refused 1 <<-EOF
		flame stacks --no-inline|--no-inline needs a capture
		flame stacks --symfs .|--symfs needs a capture
		offcpu bare.data --hide poll|have no stacks
		dump empty.data --time 50%,100%|to tell when it ran
		dump empty.data --time 2s,|to tell when it ran
		edges trace.data --under main|without their callers
		annotate trace.data --time 0%,50%|has no times
		path trace.data --time 1,2|has no times
	EOF
}

@test "options: a second value is refused, unless it overrides the format or the limit" {
	all_refused 2 <<-EOF
		report -i stacks -i lowskid.data|-i is given as 'stacks' and as 'lowskid.data'
		report -s comm --sort dso|give it once
		flame -e cpu-clock -e cycles|give it once
		dump --only samples --only kernel|give it once
		export --to perf --to pprof|give it once
		bundle -o one -o two|give it once
		mem -s level -s page|give it once
		annotate -e a -e b|give it once
		edges --show loops --show edges|give it once
		offcpu --state blocked --state runnable|give it once
		path --message 1 --message 2|give it once
	EOF
	lowskid report --format csv --limit 5 -s comm -s comm --format json --limit 0 -p 7 -p 8 | grep '"engine"'
	lowskid dump --header --format json | grep eth0
}
