#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Different functions of one name. A round of each one's loop is 4 instructions, and there are 25.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../checkout

setup_file() {
	local workloads=$CHECKOUT/build/workloads

	cd "$BATS_FILE_TMPDIR" || return
	step-record lbr lowskid.data "$workloads/namesakes" 25
	step-record lbr alone.data "$workloads/namesakes-alone" 25
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# Each name of a report with its multiple of the work.
multiples() {
	lowskid report --format json "$@" |
		jq '.rows | map({ (.symbol): (.samples / 100 | floor) }) | add'
}

@test "each function has its own row, and only as long a name as that takes" {
	multiples | holds '[.["parse(int)", "parse(char const*, int)", "tidy (namesakes.cc)",
		"tidy (right.cc)", "Book::top(int)", "Book::top(int) const", "Book::only", "match<int>",
		"book::sum::h1f0c5a1b9e7d2468", "book::sum::h2b8e04c7d19a356f", "parse(int).isra.0",
		"match<long>"]] == [1, 2, 3, 4, 7, 8, 11, 12, 13, 14, 15, 16]'
	multiples alone.data | holds '.parse == 1'
}

@test "so has each inlined function" {
	multiples --inline | holds '[.["nudge (namesakes.cc)", "nudge (right.cc)", "Book::add(int)",
		"Book::add(long)"]] == [5, 6, 9, 10]'
}

@test "flame graphs, exports and dumps have the same names" {
	lowskid flame --format folded >stacks
	grep -E ';main;Book::add\(long\) 10[0-9]{2}$' stacks
	grep -E ';right;tidy \(right.cc\) 4[0-9]{2}$' stacks
	lowskid export --to pprof -o - | zcat -f | grep -aF 'Book::top(int) const' >/dev/null
	lowskid dump --only sample -S parse --format json | grep -F '"parse(char const*, int)"' >/dev/null
}

@test "the short name chooses all of them, and the long name one" {
	multiples -S parse | holds 'keys == ["parse(char const*, int)", "parse(int)", "parse(int).isra.0"]'
	multiples -S 'parse(char const*, int),tidy (right.cc),Book::only(int)' |
		holds '[.[]] == [11, 4, 2]'
	multiples --inline -S 'Book::add(long)' | holds '. == { "Book::add(long)": 10 }'
	multiples --callers tidy | holds '. == { right: 4, main: 3 }'
	lowskid annotate --format json Book::top |
		holds '[.. | .symbol? // empty] | unique == ["Book::top(int)", "Book::top(int) const"]'
	lowskid annotate --format json 'Book::top(int)' |
		holds '[.. | .symbol? // empty] | unique == ["Book::top(int)"]'
	lowskid flame --format folded >stacks
	[ "$(lowskid flame --format folded -S tidy,Book::top stacks | wc -l)" -eq 4 ]
}

@test "diff follows a function into a build that gave it an overload" {
	lowskid diff --format json alone.data lowskid.data |
		holds '[.. | objects | select(.symbol? // "" | startswith("parse")) | [.symbol, .before_percent > 0]] |
			sort == [["parse(char const*, int)", false], ["parse(int)", true], ["parse(int).isra.0", false]]'
}
