#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The user's own line, call trees, and names as people type them, on a C++ program.
# shellcheck disable=SC2016,SC2154 # The variables in quotes are jq's and awk's, and bats sets stderr.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged
load ../../support/bottlenecks

setup_file() {
	unprivileged_prepare bottlenecks callers
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

list_record() {
	lowskid record -N -- bottlenecks pointer_chasing 60
}

callers_record() {
	lowskid record -N -- callers 200000
}

@test "a line is the user's own, with the inlined library's beside it" {
	local line

	list_record
	line=$(bottleneck_line pointer_chasing)
	lowskid report --sort srcline --format json |
		holds ".rows[0] | .srcline == \"$line\" and (.library_srcline | test(\"^stl_[a-z]+.h:\"))"
	lowskid report --sort srcline | grep -E "$line \(stl_[a-z]+.h:[0-9]+\)"
	lowskid report --sort srcfile --format json | holds '.rows[0].srcfile == "bottlenecks.cc"'
	lowskid report --sort where --format json | holds ".rows[0].where | endswith(\"sum_list ($line)\")"
	lowskid report --sort srcline --inline --format json | holds ".rows[0].srcline == \"$line\" | not"
	lowskid annotate sum_list --format json | holds '.rows | max_by(.samples) |
		(.source | contains("std::accumulate")) and .library_srcline != null'
}

@test "files of one name have enough of their paths" {
	local side

	for side in left right; do
		mkdir "$side"
		echo "void $side(void) { for (volatile long i = 0; i < 100000000; i++); }" >"$side/util.c"
	done
	echo 'void left(void), right(void); int main(void) { left(); right(); }' >main.c
	cc -g -O1 -o program main.c left/util.c right/util.c
	lowskid record -N -- ./program
	lowskid report --sort srcline --format json |
		holds '[.rows[:2][].srcline] | sort == ["left/util.c:1", "right/util.c:1"]'
}

@test "a tree of callers splits a leaf as the rows of --callers do" {
	callers_record
	lowskid report --callers leaf --format json >callers.json
	lowskid report -g --format json | holds "$(<callers.json) as \$direct | .rows[0].symbol == \"leaf\" and
		[.call_graph[] | select(.row == 0 and .depth == 1) | [.symbol, .samples]] ==
		[\$direct.rows[] | [.symbol, .samples]]"
	holds '[.call_graph[] | select(.row == 0).symbol] | index("main") != null' callers.json
	lowskid report -g | grep -E '^ +\|--[0-9.]+%--caller_heavy$'
	lowskid report -g graph,40,callee --format json | holds 'all(.call_graph[]; .percent >= 40)'
	lowskid report -g --percent-limit 40 --format json | holds '(.rows | length) == 1'
	lowskid report -g --max-stack 1 --format csv | awk -F, 'NR > 1 && $2 != 1 { exit 1 } END { exit NR < 3 }'
}

@test "a tree of callees goes down to the leaf" {
	callers_record
	lowskid report --callees main --format json |
		holds '([.call_graph[] | select(.symbol == "leaf").percent] | add) > 90'
	lowskid report -G --format json |
		holds '[.call_graph[] | select(.row == 0).symbol] | index("main") < index("leaf")'
	lowskid report --children -g fractal --format json | holds '(.rows | map(.symbol) | index("caller_light")) as $row |
		first(.call_graph[] | select(.row == $row)) | .symbol == "leaf" and .percent > 90'
}

@test "a part of a name or a glob will do, but a whole name means only itself" {
	callers_record
	run -0 --separate-stderr lowskid report --under 'caller_*' --children --format json
	holds '[.rows[].symbol] | index("caller_heavy") and index("caller_light")' <<<"$output"
	[[ $stderr == *"matches 'caller_heavy' and 'caller_light'"* ]]
	lowskid report --callees heavy --format json | holds '.rows[0].symbol == "leaf"'
	run -1 lowskid report --callers laef
	[[ $output == *"the nearest is 'leaf'"* ]]
	run -1 lowskid annotate laef
	[[ $output == *"the nearest is 'leaf'"* ]]

	printf '%s\n' 'main;parse 1' 'main;parse_all 2' 'main;Book::add 4' 'main;Book::add_all 8' >stacks
	[ "$(lowskid flame stacks -S parse --format folded)" = 'main;parse 1' ]
	[ "$(lowskid flame stacks -S add --format folded)" = 'main;Book::add 4' ]
	[ "$(lowskid flame stacks -S _all --format folded | wc -l)" -eq 2 ]
}

@test "tables fit the terminal, and JSON keeps names whole" {
	local name='std::map<int, std::vector<std::string, std::allocator<std::string> >, std::less<int> >::find'

	echo "main;$name 100" >stacks
	COLUMNS=90 lowskid diff stacks stacks | tail -n 1 >row
	grep -E 'std::map<.*\.\.\..*>::find$' row
	[ "$(wc -L <row)" -le 90 ]
	COLUMNS=90 lowskid diff stacks stacks --format json | holds ".rows[0].symbol == \"$name\""
	env -u COLUMNS lowskid diff stacks stacks | grep -F "$name"
}

@test "annotate names calls and data, in either syntax" {
	list_record
	lowskid annotate walk --format json >att.json
	holds 'any(.rows[]; .insn | test("^call 0x[0-9a-f]+ <.*sum_list>$")) and
		any(.rows[]; .insn | test("^cmpb .*\\(%rip\\)  # 0x[0-9a-f]+ <.*mended>$"))' att.json
	lowskid annotate walk -M intel --format json | holds 'any(.rows[]; .insn | test("^cmp byte ptr \\[rip.*mended>$"))'
}

@test "stripped files get one line, with their packages" {
	run -0 --separate-stderr lowskid record -N -- sh -c 'seq 2000000 | gzip | sha256sum; seq 100000 | sort -R | wc -l'
	run -0 --separate-stderr lowskid report
	[ "$(wc -l <<<"$stderr")" -eq 1 ]
	[[ $stderr == *'are stripped'*coreutils-dbgsym*DEBUGINFOD_URLS=* && $stderr == *gzip-dbgsym* ]]
}
