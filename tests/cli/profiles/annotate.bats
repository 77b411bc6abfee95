#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json
load ../perf
load ../checkout

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	step-branches lowskid.data br_inst_retired.near_taken 7 >truth.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	callers=$CHECKOUT/build/workloads/callers
}

@test "annotate: the instructions are objdump's, and the samples report's" {
	lowskid annotate nest --format json >nest.json
	diff <(jq -r '.rows[].address' nest.json) \
		<(objdump --disassemble=nest --no-show-raw-insn "$(command -v step-branches)" |
			awk -F '[ :]+' '/^ +[0-9a-f]+:/ { print "0x" $2 }')
	lowskid report -S nest --sort insn --format json | jq -S '.rows | map({ (.address): .samples }) | add' >theirs
	holds 'length == 3' theirs
	jq -S '.rows | map(select(.samples > 0) | { (.address): .samples }) | add' nest.json | diff theirs -
}

@test "annotate: a loop of nine trips is taken 8 times in 9, and a division shows its cycles" {
	lowskid annotate --format json >all.json
	holds '[.rows[] | select(.symbol == "nest" and .taken_percent)] | max_by(.executions) |
		(.taken_percent - 800 / 9 | fabs) < 0.5 and (.mispredict_percent - 12.5 | fabs) < 0.5 and
		(.executions - 2160 | fabs) < 22 and (.source | startswith("for (int j"))' all.json
	holds '[.rows[] | select(.symbol == "divide" and .cycles)] | max_by(.samples).cycles > 40' all.json
	holds '.samples == ([.rows[].samples] | add)' all.json
}

@test "annotate: text has the source between the instructions, and folds what did not run" {
	run -0 lowskid annotate nest
	[[ $output == *"nest in step-branches"*Taken*"sink = j; /* The innermost loop. */"*jne*"more" ]]
	run -0 lowskid annotate --all nest lowskid.data
	[[ $output == *jne* && $output != *"... "* ]]
	[ "$(lowskid annotate --limit 2 - <lowskid.data | grep -c '^ *Share')" = 2 ]
}

@test "annotate: without the program, the sampled addresses remain" {
	lowskid annotate --symfs . --format json | holds 'all(.rows[]; .insn == null and .samples > 0)'
	lowskid annotate --symfs . | grep -F 'its code cannot be read'
}

@test "annotate: each instruction has perf's count" {
	perf_require
	perf_record -o perf.data -- "$callers" 10000
	perf script -i perf.data -F ip,sym,symoff | awk '$2 ~ /^leaf\+/ { print $2 }' | sort | uniq -c |
		awk '{ print $1 }' | sort -n >theirs
	[ -s theirs ]
	lowskid annotate leaf perf.data --format json | jq '.rows[].samples | select(. > 0)' | sort -n | diff theirs -
	lowskid annotate leaf perf.data --format json | holds 'all(.rows[]; .executions == null)'
}

@test "annotate: source that has moved or changed is noticed, and stays text" {
	perf_require
	cd "$BATS_TEST_TMPDIR"
	mkdir src elsewhere
	printf 'int main(void) { for (volatile int i = 0; i < 20000000; i++); } /* \033[2J */\r\n' >src/spin.c
	cc -g -o spin src/spin.c
	perf_record -- ./spin
	mv src elsewhere
	run -0 lowskid annotate main
	[[ $output == *"no source text for"*--source-dir*"spin.c:1"* ]]
	touch -d tomorrow elsewhere/src/spin.c
	run -0 lowskid annotate main --source-dir elsewhere
	[[ $output == *"is newer than"*'/* \x1b[2J */'$'\n'* ]]
}

@test "annotate: a function without samples is refused" {
	run -1 lowskid annotate nonesuch
	[[ $output == *"lowskid report"* ]]
	run -1 lowskid annotate -e cache-misses
}
