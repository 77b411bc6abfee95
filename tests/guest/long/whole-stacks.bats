#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Default stacks of Debian's own programs, and of Rust's and Go's compilers. The truth is the model's.

load ../../support/guest
load ../../support/whole-stacks
load ../../support/languages

guest_redis() {
	guest_follow
	redis-server --port 0 --unixsocket /tmp/redis --save '' >/dev/null &
	await test -S /tmp/redis
	guest_judged redis -c 20011 -p $! -- redis-benchmark -s /tmp/redis -q -c 4 -n 600 -t set,get,lpush
	kill $!
}

guest_main() {
	guest_judged python -c 100003 -- /usr/bin/python3 -S trees.py 1
	guest_judged cc1plus -c 100003 -- "$(<cc1plus)" -quiet -O2 pairs.ii -o /dev/null
	guest_judged sqlite -c 50021 -- sqlite3 :memory: 'with recursive n(i) as (select 1 union all
		select i + 1 from n where i < 20000) select count(distinct hex(i * i)) from n'
	guest_judged node -c 20011 -- /usr/bin/node words.js 1
	guest_judged rust -c 50021 -- ./rust 1
	guest_judged go -c 50021 -m 32M -- ./go 1
	guest_redis
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	languages_prepare
	guest_run guest_main --timeout 900 >&2
}

@test "python3" {
	stacks_hold python
}

@test "cc1plus" {
	stacks_hold cc1plus
}

@test "sqlite3" {
	stacks_hold sqlite
}

@test "node, for long enough that its samples are batched" {
	stacks_hold node
	[[ $RIG_DRIVER != module || $RIG_CPU == @(skx|zen*) ]] || holds '.batched > 0.2 * .samples' node.json
}

@test "Rust" {
	stacks_hold rust
}

@test "Go" {
	stacks_hold go
}

@test "redis-server, under -p" {
	stacks_hold redis
}
