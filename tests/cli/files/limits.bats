#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Input past a limit of docs/limits.md is refused in little memory and little CPU time. The files
# end in a hole of 8 GiB, which would take far more of both to read.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/asan
load ../checkout

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	skip_under_asan
}

# FILE: from standard input.
huge() {
	cat >"$1"
	truncate -s 8G "$1"
}

# TEXT BYTES
repeat() {
	yes "$1" | tr -d '\n' | head -c "$2"
}

# 'MESSAGE' ARGUMENT...
refused() {
	run bash -c 'ulimit -v 262144 -t 2 && exec lowskid "$@"' - "${@:2}"
	echo "$output"
	[[ $status == [12] && $output == *"$1"* ]]
}

# NUMBER...: as little-endian 32-bit words.
words() {
	local number
	for number; do
		printf '%b' "$(printf '\\x%02x' $((number & 255)) $((number >> 8 & 255)) \
			$((number >> 16 & 255)) $((number >> 24)))"
	done
}

@test "limits: a row of CSV" {
	{ printf 'id,a,b\n1,2,3\n' && repeat 1, 2000000; } | huge rows.csv
	refused 'line 3' tail rows.csv --unit ns
	[[ $output == *65536* ]]
}

@test "limits: a line of folded stacks" {
	{ echo 'a;b 1' && repeat 'a;' 5000000; } | huge stacks
	refused 4194304 flame stacks -o /dev/null
}

# SAMPLES DEPTH: folded stacks that have only their first three frames in common.
deep_stacks() {
	awk -v samples="$1" -v depth="$2" 'BEGIN {
		for (i = 4; i < depth; i++)
			rest = rest (i % 2 ? ";l" : ";r")
		for (i = 0; i < samples; i++)
			print "main;serve;part" i % 4 ";request" i rest, 1
	}'
}

@test "limits: a flame graph of deep stacks is small, and says what it left out" {
	deep_stacks 2000 1000 >deep
	(
		ulimit -v 131072 -f 32768
		lowskid flame deep >flame.svg
		lowskid diff deep deep --format svg >diff.svg
		lowskid diff deep deep --children --format csv >table
		lowskid flame deep --format folded >again
	)
	cmp <(LC_ALL=C sort deep) <(LC_ALL=C sort again)
	grep -w l table
	for picture in flame.svg diff.svg; do
		[ "$(grep -c '^<g data-name' $picture)" = 7 ]
		[ "$(grep -c 'part.*callees with 500 are not drawn.*class="cut"' $picture)" = 4 ]
		grep -F 'Not drawn: frames under 0.1% of the whole, which are the inner frames of 100% of it' $picture
	done
}

@test "limits: a flame graph is whole if it fits, and bounded in its rows and names" {
	deep_stacks 200 100 | lowskid flame - >whole.svg
	[ "$(grep -c '^<g data-name' whole.svg)" = $((7 + 200 * 97)) ]
	run -1 grep -i 'not drawn' whole.svg

	{ echo 'main 3' && deep_stacks 1 3000; } | lowskid flame - >tall.svg
	[ "$(grep -c '^<g data-name' tall.svg)" = 2001 ]
	grep -F 'frames over 2000 deep, which are the inner frames of 25% of the whole' tall.svg

	deep_stacks 200 100 | sed "s/;l/;$(repeat l 600)/g" | lowskid flame - >wordy.svg
	[ "$(stat -c %s wordy.svg)" -lt 10000000 ]
}

@test "limits: a pipe is checked as it comes" {
	local command
	# Each would stop at the limit on a file's size instead, if it copied first.
	for command in report dump bundle 'export --to perf'; do
		# shellcheck disable=SC2086
		(ulimit -f 1024 && refused 'standard input is not a capture' $command -) < <(yes)
	done
	(ulimit -f 32768 && refused 'is not a capture, perf.data or folded stacks' flame -) < <(yes)
	(ulimit -f 32768 && refused 'neither a capture nor a table' tail -) < <(yes)
	(ulimit -f 32768 && refused 'neither a capture nor a table' diff - "$CHECKOUT/tests/formats/1/book.data") < <(yes)
	{ echo latency_ns,note && yes "5,$(repeat x 999)" | head -n 20000; } | lowskid tail --format json - |
		holds '.messages == 20000'
	yes "$(repeat 'main;' 2000)work 1" | head -n 5000 | lowskid flame --format folded - | grep ';work 5000$'
}

@test "limits: a pipe that does not end" {
	local sample=$CHECKOUT/tests/formats/1/book.data
	ulimit -f 4096
	refused 'has over 4.0 MiB' report - < <(cat "$sample" /dev/zero)
	refused 'save it to a file' flame - < <(yes 'main;work 1')
	refused 'has over 4.0 MiB' tail - < <(yes 1,2)
}

@test "limits: a pipe leaves half of the disk free" {
	unshare -Urm true || skip "there are no user namespaces, in which to mount a small disk"
	mkdir small
	run -1 unshare -Urm sh -c 'mount -t tmpfs -o size=2m none small && yes "a 1" | TMPDIR=small lowskid flame -'
	[[ $output == *"over 1.0 MiB, which is half of the free space"* ]]
}

@test "limits: files that are read whole" {
	huge counts.csv </dev/null
	refused 'larger than the limit of 1073741824 bytes' topdown --import counts.csv --cpu icx
	echo '{"lowskid_topdown": 1' | huge run.json
	refused 'larger than the limit of 268435456 bytes' diff run.json run.json
	huge mapfile.csv </dev/null
	refused 'larger than the limit of 1048576 bytes' list --perfmon . --cpu icx
}

@test "limits: a chunk that claims 1 GiB, under a sound checksum" {
	local sample=$CHECKOUT/tests/formats/1/book.data
	words 0x4b4e4843 2 0 $((1 << 30)) 1000 >header
	# gzip ends with the same CRC, and then the length.
	{ cat "$sample" header && gzip <header | tail -c 8 | head -c 4; } | huge long.data
	run bash -c 'ulimit -v 524288 -t 2 && exec lowskid dump --header long.data'
	[ "$status" -eq 0 ]
	[[ $output == *"only its first $(stat -c %s "$sample") of"* ]]
}

@test "limits: CPUs and events" {
	refused 'not a list of CPUs' doctor -C 8192
	perfmon_events() {
		seq 20001 | sed 's/.*/{"EventName": "e&"}/' | paste -sd ,
	}
	echo 'Genuine*,,/events.json,core' >mapfile.csv
	echo "{\"Events\": [$(perfmon_events)]}" >events.json
	refused 'more than 20000 events' list --perfmon . --cpu icx
}
