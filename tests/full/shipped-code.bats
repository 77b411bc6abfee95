#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names, lines and code from real runtimes and toolchains, judged by their own tools.

load ../support/json
load ../support/languages
load ../support/unprivileged

setup_file() {
	unprivileged_prepare
	cp "$("$BATS_TEST_DIRNAME/../rig/fetch" jvmti)" "$SHARED"
	cd "$SHARED" || return
	languages_prepare
	# Before 1.65, the option is unstable.
	RUSTC_BOOTSTRAP=1 rustc -O -g --edition 2021 -Z unstable-options -C split-debuginfo=packed \
		"$BATS_TEST_DIRNAME/../workloads/fields/world.rs"
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

# FUNCTION FILE FIRST LAST: its instructions are all whole, and its samples are on those lines.
annotation_holds() {
	lowskid annotate --format json "$1" >annotation.json
	holds "[.rows[] | select(.samples > 0)] | all(.insn | test(\"bad\") | not) and
		([.[].samples] | add > 100) and
		([.[] | select((.file // \"\" | endswith(\"$2\")) and .line >= $3 and .line <= $4).samples] | add) >
			0.95 * ([.[].samples] | add)" annotation.json
}

# PATTERN: that function has the samples that perf gives it after perf inject, and those from
# before a JVM has told of it.
injected_agrees() {
	as_user perf inject --jit -i perf.data -o injected.data
	theirs=$(as_user perf script -i injected.data -F ip,sym | grep -c "$1")
	((theirs > 100))
	lowskid report --format json perf.data |
		holds "[.rows[] | select(.symbol | test(\"$1\")).samples] | add |
			. >= $theirs and . < 1.05 * $theirs"
}

@test "Node.js is annotated from its jitdump" {
	lowskid record -q -N -- node --perf-prof ../words.js 60 >/dev/null
	rm jit-*.dump
	annotation_holds '*fibonacci*' words.js 2 4
	as_user perf record -q -N -k mono -e cpu-clock:u -- node --perf-prof ../words.js 60 >/dev/null
	injected_agrees fibonacci
}

@test "a JVM is annotated from the jitdump of perf's agent" {
	mkdir shop
	printf '%s\n' 'package shop;' 'public class Cart {' '  static long weigh(long sum) {' \
		'    for (int i = 0; i < 100000; i++)' '      sum = sum * 31 + (sum >> 7) + i;' '    return sum;' '  }' \
		'  public static void main(String[] words) {' '    long sum = 0;' \
		'    for (int i = 0; i < 8000; i++) sum = weigh(sum);' '    System.out.println(sum);' '  }' '}' \
		>shop/Cart.java
	javac shop/Cart.java
	java=(java "-agentpath:$SHARED/libperf-jvmti.so" '-XX:CompileCommand=dontinline,*.weigh' shop.Cart)
	lowskid record -q -N -- "${java[@]}" >/dev/null
	lowskid report --format json | holds '.rows[0].symbol == "shop.Cart.weigh"'
	annotation_holds shop.Cart.weigh Cart.java 3 6
	as_user perf record -q -N -k mono -e cpu-clock:u -- "${java[@]}" >/dev/null
	injected_agrees weigh
}

@test "a stripped Go program has the functions and lines of the whole one" {
	for mode in exe pie; do
		GOCACHE=$SHARED/cache go build -buildmode=$mode -o whole ../words.go
		strip -o stripped whole
		lowskid record -q -N -- ./stripped 10 >/dev/null
		lowskid report -d stripped --sort symbol,srcline,insn --format json |
			jq -r '.rows[] | "\(.address) \(.symbol | split(" ")[0]) \(.srcline | split("/")[-1])"' >ours
		(($(wc -l <ours) > 200))
		# Go's DWARF differs from its pclntab at a few inlined calls, and its addr2line reads no PIE.
		[[ $mode == pie ]] || cut -d ' ' -f 1 ours | go tool addr2line stripped | paste -d ' ' - - |
			sed 's| .*/| |' | diff - <(cut -d ' ' -f 2- ours)
		cut -d ' ' -f 1 ours | addr2line -s -e whole | paste -d ' ' ours - |
			awk '$3 != $4 { print; wrong++ } END { exit wrong > NR / 50 }'
		lowskid report -d stripped --format json | jq -r '.rows[].symbol | split(" ")[0]' | sort -u |
			comm -23 - <(nm whole | awk '{ sub(/\.abi0$/, ""); print $3 }' | sort -u) | diff - /dev/null
		lowskid flame --format folded | grep -E 'runtime.goexit;.*main.work;.*sort\.'
	done
}

@test "packages of split DWARF 5, and rustc's, give inlined calls and types" {
	clang++ -O2 -g -gsplit-dwarf -std=c++17 -c "$BATS_TEST_DIRNAME/../workloads/fields/exchange.cc"
	clang++ -o exchange exchange.o
	llvm-dwp-14 -e exchange -o exchange.dwp
	cp ../world ../world.dwp .
	rm ./*.dwo
	for program in exchange:market::Order world:world::Particle; do
		step-accesses lowskid.data "./${program%%:*}" 1 >/dev/null
		chmod a+r lowskid.data
		lowskid mem --sort type --format json |
			holds "any(.rows[]; .type == \"${program#*:}\" and .samples > 1000)"
		lowskid report --inline --format json | holds 'any(.rows[]; .symbol | test("::(cmp|operator)"))'
	done
}
