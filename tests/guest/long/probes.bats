#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# record --message on Debian's redis-server, on Go and Rust, and in the flight recorder.

load ../../support/guest

guest_ask() {
	redis-cli -s /tmp/redis "$@"
}

guest_load() {
	redis-benchmark -s /tmp/redis -q -c 4 -n 4000 -t get &
	for _ in 1 2 3 4; do
		guest_ask keys 'none*'
		guest_ask debug sleep 0.15
	done
	wait $!
}

guest_redis() {
	redis-server --port 0 --unixsocket /tmp/redis --save '' --enable-debug-command yes \
		--slowlog-log-slower-than 80000 >/dev/null &
	await test -S /tmp/redis
	guest_ask debug populate 300000
	guest_ask slowlog reset
	export -f guest_ask guest_load
	step redis lowskid record -o redis.data --message call -p $! -- bash -c guest_load
	guest_ask --json slowlog get 100 >slowlog.json
	kill $!
}

guest_main() {
	mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
	guest_redis
	step go lowskid record -o go.data --message main.handle --stage main.descend --message-id arg1 -- ./go
	step rust lowskid record -o rust.data --message handle --stage store --message-id arg1 -- ./rust
	step flight lowskid record -o flight.data --keep-over 20ms --message serve --message-id arg1 \
		--stage usleep@libc -- unstamped serve 96 30
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >requests.go <<'EOF'
// Each request has a goroutine, which grows its stack, sleeps, and for one in five panics.
package main

import (
	"sync"
	"time"
)

//go:noinline
func deep(depth int) int {
	var room [128]int
	if depth == 0 {
		return 0
	}
	room[depth%128] = depth
	return deep(depth-1) + room[0]
}

//go:noinline
func descend(id int) int {
	var room [4096]int
	room[id] = deep(200)
	if id%5 == 0 {
		panic("refused")
	}
	time.Sleep(time.Duration(id) * time.Millisecond)
	return room[1]
}

//go:noinline
func handle(id int) int {
	return descend(id) + 1
}

func main() {
	var all sync.WaitGroup
	for id := 1; id <= 50; id++ {
		all.Add(1)
		go func(id int) {
			defer all.Done()
			defer func() { _ = recover() }()
			handle(id)
		}(id)
	}
	all.Wait()
}
EOF
	cat >requests.rs <<'EOF'
//! One request in ten sleeps.
#[inline(never)]
fn store(id: u64) -> u64 {
    if id % 10 == 0 {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    id / 3
}

#[inline(never)]
fn handle(id: u64) -> u64 {
    store(id) + 1
}

fn main() {
    println!("{}", (1..=50).map(handle).sum::<u64>());
}
EOF
	GOCACHE=$PWD/cache go build -o go requests.go
	rustc -g -O -o rust requests.rs
	guest_run guest_main --timeout 900 >&2
}

@test "redis: the slow messages are those of its SLOWLOG, and KEYS is told from DEBUG SLEEP" {
	step_gave redis 0
	lowskid tail redis.data --over 80ms | tee verdict.txt
	lowskid tail redis.data --over 80ms --format json >redis.json
	jq -s '[(.[0] | reverse), .[1].slow_messages] | transpose |
		map({command: .[0][3][0], logged_ns: (.[0][2] * 1000)} + .[1])' slowlog.json redis.json >pairs.json
	holds 'length == 8 and all(.[]; (.latency_ns / .logged_ns - 1 | fabs) < 0.05) and
		all(.[] | select(.command == "keys"); .kind == "running" and (.where | test("keysCommand|dictNext"))) and
		all(.[] | select(.command == "debug"); .kind == "blocked" and
			(.where | test("nanosleep, from debugCommand")))' pairs.json
	holds '.messages > 4000 and (.incomplete | number) <= 2' redis.json
	grep -E '^- 4 messages lost .* blocked' verdict.txt
	grep -E '^- [34] messages lost .* running' verdict.txt
}

@test "Go: goroutines that move and grow their stacks are right, and those that panic incomplete" {
	step_gave go 0
	lowskid tail go.data --over 1ns --format json | holds '.incomplete == 10 and
		([.slow_messages[].id] | sort) == [range(1; 51) | select(. % 5 > 0)] and
		all(.slow_messages[]; ."in_main.descend_ns" > .id * 1e6)'
}

@test "Rust: a name needs no crate, and the line is the program's own" {
	step_gave rust 0
	lowskid tail rust.data --over 40ms --format json | holds '.messages == 50 and
		[.slow_messages[].id] == [10, 20, 30, 40, 50] and all(.slow_messages[];
			.stage == "store" and (.where | endswith("from requests::store (requests.rs:5)")))'
}

@test "the flight recorder keeps the slow calls, with a stage in a library" {
	step_gave flight 0
	lowskid tail flight.data --format json | holds '.flight and .messages == 96 and
		[.slow_messages[] | select(.stage == "usleep").id] == [24, 48, 72, 96]'
}
