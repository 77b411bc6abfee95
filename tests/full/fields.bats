#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The type and the field of each access, from the compilers and options that tests/cli leaves out.

load ../support/fields
load ../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "fields: C by clang" {
	fields_capture store.c clang -O2 -D_GNU_SOURCE
	fields_hold
}

@test "fields: C++ by clang" {
	fields_capture exchange.cc clang++ -O2 -std=c++17
	fields_hold
}

@test "fields: Rust" {
	fields_capture world.rs rustc -O --edition 2021
	fields_hold
}

@test "fields: at -O3, at a fixed address, with frame pointers and in DWARF 4" {
	fields_capture store.c cc -O3 -D_GNU_SOURCE -fno-pie -no-pie -fno-omit-frame-pointer -gdwarf-4
	fields_hold
}

@test "fields: with link-time optimisation, and then through dwz" {
	fields_capture exchange.cc c++ -O2 -std=c++17 -flto
	fields_hold
	cp program twin
	dwz -m shared.debug program twin
	fields_hold
}
