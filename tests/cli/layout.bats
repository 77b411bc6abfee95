#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The linter of the layout, on small trees that each break one rule.

bats_require_minimum_version 1.5.0

# FILE HEADER
include() {
	mkdir -p "$(dirname "$1")"
	echo "#include \"$2\"" >>"$1"
}

lint() {
	"$BATS_TEST_DIRNAME/../../scripts/lint-layers" "$BATS_TEST_TMPDIR"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p tests/unit
	include kmod/ring.c ring.h
	include user/query/reader.c base/error.h
	include user/commands/diff/command.c commands/tail/tail.h
	include user/commands/tail/render.c render/table.h
	lint
}

@test "layout: the core includes only earlier rows" {
	include user/base/error.c query/reader.h
	run -1 lint
	[[ $output == *'error.c: includes user/query/reader.h, which is in a later row'* ]]
}

@test "layout: a feature includes no other, and a composer only the public header" {
	include user/commands/offcpu/offcpu.c commands/tail/tail.h
	include user/commands/diff/command.c commands/tail/render.h
	run -1 lint
	[[ $output == *'offcpu.c: includes user/commands/tail/tail.h, which is another feature'* ]]
	[[ $output == *'render.h, which is not the public tail.h'* ]]
}

@test "layout: a cycle is found through a source and its header" {
	include kmod/ring.c cpu.h
	include kmod/cpu.h ring.h
	run -1 lint
	[[ $output == 'include cycle:'*kmod/ring* ]]
}

@test "layout: analysis prints nothing, directories are small, and unit tests mirror them" {
	echo 'lsk_warn("slow");' >user/commands/tail/causes.c
	touch user/query/{1..20}.c tests/{1..21}.bats
	include tests/unit/analysis/tail.c support/c/unit.h
	run -1 lint
	[[ $output == *'causes.c:1: analysis prints'* && $output == *'user/query: 21 source files'* ]]
	[[ $output == *'tests: 21 source files'* ]]
	[[ $output == *'tests/unit/analysis/tail.c: its directory mirrors none'* ]]
}
