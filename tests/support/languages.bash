# SPDX-License-Identifier: GPL-2.0
# Work for Debian's interpreters and compilers. Each program takes how many times to do it.
# shellcheck shell=bash

# Leaves trees.py, words.js, rust, go, and pairs.ii for the compiler that the file cc1plus names.
languages_prepare() {
	cat >trees.py <<'EOF'
"""Keeps the interpreter in C code of many depths: JSON, regular expressions and a sort."""

import json
import re
import sys


def tree(depth):
    if not depth:
        return {"value": "leaf"}
    return {"value": depth, "children": [tree(depth - 1) for _ in range(2)]}


for turn in range(3 * int(sys.argv[1])):
    json.loads(json.dumps(tree(9)))
    re.compile(f"(a|b)*c{turn}[d-f]+")
    sorted(range(3000), key=lambda number: str(number * 7919 % 1000))
EOF
	cat >words.js <<'EOF'
// Runs in the interpreter, in compiled code and in the engine's own C++.
function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

for (let turn = 0; turn < Number(process.argv[2]); turn++) {
	const words = [];
	for (let i = 0; i < 20000; i++) {
		words.push(String(i * 7919 % 10007));
	}
	console.log(fibonacci(28), JSON.parse(JSON.stringify(words)).sort().length);
}
EOF
	cat >words.rs <<'EOF'
//! Counts and sorts words in a second thread.
use std::collections::BTreeMap;

fn main() {
    let times: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let worker = std::thread::spawn(move || {
        let mut counts = BTreeMap::new();
        for i in 0..60_000 * times {
            *counts.entry(format!("{:x}", i * 7919 % 10007)).or_insert(0) += 1;
        }
        let mut rows: Vec<_> = counts.into_iter().collect();
        rows.sort_by(|a, b| b.1.cmp(&a.1));
        rows.len()
    });
    println!("{}", worker.join().unwrap());
}
EOF
	cat >words.go <<'EOF'
// Sorts words in four goroutines, which are preempted and grow their stacks.
package main

import (
	"fmt"
	"os"
	"sort"
	"strconv"
)

func work(results chan int) {
	times, _ := strconv.Atoi(os.Args[1])
	words := make([]string, 0)
	for i := 0; i < 15000*times; i++ {
		words = append(words, fmt.Sprintf("%x", i*7919%10007))
	}
	sort.Strings(words)
	results <- len(words)
}

func main() {
	results := make(chan int)
	for i := 0; i < 4; i++ {
		go work(results)
	}
	fmt.Println(<-results + <-results + <-results + <-results)
}
EOF
	cat >pairs.cc <<'EOF'
// Work for the compiler itself.
#include <initializer_list>
#include <utility>

int weigh(std::pair<int, long> pair)
{
	int sum = 0;

	for (int weight : { 1, 2, 3 })
		sum += weight * pair.first;
	return sum;
}
EOF
	g++ -print-prog-name=cc1plus >cc1plus
	g++ -E -o pairs.ii pairs.cc
	rustc -O -o rust words.rs
	GOCACHE=$PWD/cache go build -o go words.go
}
