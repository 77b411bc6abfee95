#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The tools that read our exports. The optimisers get a profile that the module took in the rig.

load ../support/guest

guest_main() {
	lowskid record -b -e br_inst_retired.near_taken:upp -c 1009 -- ./program 1000000
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >program.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		__attribute__((noinline)) long rare(long x) { return x * 31 + 7; }
		__attribute__((noinline)) long usual(long x) { return x ^ x >> 3; }
		int main(int argc, char **argv)
		{
			long sum = 0;
			for (long i = 0, n = atol(argv[1]); i < n; i++)
				sum += i % 100 == 0 ? rare(i) : usual(i) + labs(sum % 7);
			printf("%ld\n", sum);
		}
	EOF
	clang -O2 -g -Wl,--emit-relocs -o program program.c
	guest_run guest_main >&2
}

@test "llvm-bolt rewrites the program from our profile, and it still runs right" {
	lowskid export --to bolt -o profile.bolt
	llvm-bolt-16 program -pa -p profile.bolt -o bolted -reorder-blocks=ext-tsp \
		-reorder-functions=hfsort -split-functions | tee bolt.log
	grep -F 'traces mismatching disassembled function contents: 0 ' bolt.log
	grep -E 'basic block reordering modified layout of [1-9]' bolt.log
	[ "$(./bolted 1000000)" = "$(./program 1000000)" ]
}

@test "perf2bolt makes the same of our profile as of the samples themselves" {
	lowskid export --to bolt -o again.bolt
	lowskid export --to perf -o perf.data
	/usr/lib/llvm-16/bin/perf2bolt program -pa -p again.bolt -o ours.fdata
	/usr/lib/llvm-16/bin/perf2bolt program -p perf.data -o theirs.fdata
	grep ' usual 0 ' ours.fdata
	diff <(sort ours.fdata) <(sort theirs.fdata)
}

@test "clang builds the program from llvm-profgen's profile, and it still runs right" {
	lowskid export --to llvm -o profile.script
	llvm-profgen-14 --binary program --perfscript profile.script --format text -o program.prof
	# The calls of the two are as 99 to 1.
	near "$(awk -F : '$1 == "usual" { a = $3 } $1 == "rare" { b = $3 } END { print a / b }' program.prof)" 99 15
	clang -O2 -g -fprofile-sample-use=program.prof -S -emit-llvm -o - program.c | grep branch_weights
	clang -O2 -g -fprofile-sample-use=program.prof -o guided program.c
	[ "$(./guided 1000000)" = "$(./program 1000000)" ]
}

@test "go tool pprof has our counts, stacks and inlined functions" {
	step-record lbr stacks.data "$CHECKOUT/build/workloads/inlined" 100
	lowskid export --to pprof -o profile.pb.gz stacks.data
	HOME=$PWD go tool pprof -top -nodefraction=0 -sample_index=samples profile.pb.gz |
		sed -n '/flat%/,$p' | tail -n +2 | sed 's/ (\(partial-\)\?inline)$//' |
		awk '{ name = $6; for (i = 7; i <= NF; i++) name = name " " $i; print name, $1, $4 }' |
		grep -v '^\[' | sort >theirs
	lowskid report --inline --children --sort symbol --format json stacks.data |
		jq -r '.rows | group_by(.symbol)[] | select(length == 1)[0] |
			"\(.symbol) \(.samples) \(.inclusive_samples)"' | grep -v '^\[' | sort >ours
	[ "$(wc -l <ours)" -gt 50 ]
	[ -z "$(comm -23 ours theirs | tee /dev/stderr)" ]
}
