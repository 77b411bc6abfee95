#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Every lowskid and perf command that the manual shows, page by page and as it is written. The
# tutorial has a test of its own, and tests/full runs what the pages give to other tools.

load ../../support/guest

guest_event_lists_make() {
	mkdir -p "$1/icelakex"
	printf '%s\n' Family-model,Version,Filename,EventType 'GenuineIntel-6-6[AC],v1,icelakex,core' >"$1/mapfile.csv"
	echo '[{"EventName": "LD_BLOCKS.NO_SR", "EventCode": "0x03", "UMask": "0x08"}]' >"$1/icelakex/pipeline.json"
}

# What a page takes for granted: the reader's program, and captures from earlier.
guest_prepare() {
	local name
	mkdir /tmp/given /tmp/bin
	cd /tmp/given || return
	for name in engine gateway; do
		cp "$(command -v engine)" "$name"
	done
	mkdir -p build/examples
	# The default periods are long, and some commands need samples in one function or type.
	printf '#!/bin/sh\nexec ./engine 20000\n' >server
	printf '#!/bin/sh\nexec %s -n 1000 -c 1,1\n' "$CHECKOUT/build/examples/orderbook" >build/examples/orderbook
	printf '#!/bin/sh\nexec /bin/sleep 2\n' >/tmp/bin/sleep
	printf '#!/bin/sh\nexec "$@"\n' >/tmp/bin/sudo
	chmod +x /tmp/bin/* server build/examples/orderbook
	guest_event_lists_make linux/tools/perf/pmu-events/arch/x86
	mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
	lowskid record -e cycles:pp -c 20011 -b --call-graph fp -K default -- ./engine
	for name in before after; do
		lowskid record -o $name.data -c 20011 -- callers 300
		lowskid flame --format folded $name.data >$name.folded
	done
}

guest_line_run() {
	local line=$1 wrapper=() background=() status=0
	if [[ $line == *4242* ]]; then
		taskset -c 3 ./engine 1000000000 &
		background=($!)
		line=${line//4242/$!}
	elif [[ $line == *redis-server* ]]; then
		redis-server --port 0 --unixsocket /tmp/redis --save '' &
		background=($!)
		await test -S /tmp/redis
		redis-cli -s /tmp/redis -r -1 -i 0.01 ping &
		background+=($!)
	fi
	# These go on until Ctrl-C.
	[[ $line != *\ -[pC]\ * || $line == *' -- '* ]] || line="timeout --preserve-status -s INT 6 $line"
	[[ $line != *'lowskid top' ]] || line="timeout --preserve-status -s INT 6 $line"
	[[ $line != 'lowskid view' ]] || line="echo q | TERM=xterm script -qec '$line' /dev/null"
	[[ $line != perf* ]] || wrapper=(unshare -m sh -c 'kallsyms-trim && "$@"' -)
	PATH=/tmp/bin:$PATH "${wrapper[@]}" bash -o pipefail -c "$line" || status=$?
	((!${#background[@]})) || kill "${background[@]}"
	return $status
}

guest_main() {
	local results=$PWD page line
	guest_prepare 2>prepare.err
	while read -r -u 3 page line; do
		[ -d "/tmp/$page" ] || cp -r /tmp/given "/tmp/$page"
		cd "/tmp/$page" || return
		if XDG_CACHE_HOME=/tmp guest_line_run "$line" >/dev/null 2>/tmp/said; then
			echo "$page: $line" >>"$results/passed"
		else
			echo "$page: $line ($?)" | cat - /tmp/said >>"$results/failed"
		fi
	done 3<"$results/lines"
}

setup_file() {
	awk '
		FILENAME ~ /tutorial/ { next }
		/^```/ { shown = !shown }
		shown && /^(sudo )?(lowskid|perf|echo) / {
			while (sub(/\\$/, "") && (getline rest) > 0)
				$0 = $0 rest
			sub(/ +# .*/, "")
			page = FILENAME
			sub(/.*\//, "", page)
			print page, $0
		}' "$CHECKOUT"/{README.md,docs/*.md} >"$BATS_FILE_TMPDIR/lines"
	guest_run guest_main --smp 4 --timeout 1500 >&2
}

@test "each command of the manual succeeds" {
	cat prepare.err failed || :
	[ "$(wc -l <lines)" -gt 70 ]
	[ "$(wc -l <passed)" -eq "$(wc -l <lines)" ]
}
