#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report beside perf on very many symbols and very many mappings, and what types add to mem.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD
PATH=$PWD/build:$PWD/build/tests/tools:$PATH
unset DEBUGINFOD_URLS

work=${LOWSKID_BENCH_DIRECTORY:-$(mktemp -d)}
[[ ${LOWSKID_BENCH_DIRECTORY-} ]] || trap 'rm -rf "$work"' EXIT
cd "$work"
missed=0

# COMMAND...: the seconds and the KiB of the best of five runs.
cost() {
	local start

	for _ in {1..5}; do
		start=$EPOCHREALTIME
		command time -q -f %M -o memory "$@" >/dev/null 2>errors || { cat errors >&2 && return 1; }
		echo "$start $EPOCHREALTIME $(<memory)"
	done | awk '{ print $2 - $1, $3 }' | sort -n | head -n 1
}

# TITLE FILE
compare() {
	echo "report on $1, native:"
	awk '{
		printf "  %.2f s and %d MiB; perf report %.2f s and %d MiB: %.2f of its time, against 0.5\n",
			$1, $2 / 1024, $3, $4 / 1024, $1 / $3
		met = $1 <= $3 / 2 && $2 <= $4
		print met ? "  met" : "  MISSED"
		exit !met
	}' <<<"$(cost lowskid report "$2") $(cost perf report --stdio -i "$2")" || missed=1
}

# 300,000 methods of 3,000 classes, each of which runs for about one sample.
symbols_record() {
	awk 'BEGIN {
		for (i = 0; i < 300000; i++) {
			name[i] = sprintf("_ZN6engine7storage12Service%05d15handle_kind_%03dERKNS_7RequestEPNS_5ReplyE",
				i / 100, i % 100)
			printf ".globl %s\n.type %s, @function\n%s: mov $60000, %%eax\n", name[i], name[i], name[i]
			printf "1: dec %%eax\njnz 1b\nret\n.size %s, . - %s\n", name[i], name[i]
		}
		print ".globl main\n.type main, @function\nmain:"
		for (i = 0; i < 300000; i++)
			print "call " name[i]
		print "ret\n.size main, . - main\n.section .note.GNU-stack, \"\""
	}' >symbols.s
	cc -o symbols symbols.s
	perf record -q -N --no-bpf-event -e cpu-clock:u -c 25000 -o symbols.data -- ./symbols
}

[[ -e symbols.data ]] || symbols_record
compare '300,000 symbols' symbols.data

for count in 6000 60000; do
	[[ -e $count.data ]] || perf record -q -N --no-bpf-event -m 32M -e cpu-clock:u -o $count.data -- \
		"$checkout/build/workloads/many-mappings" $count
done
compare '60,000 mappings' 60000.data
awk '{ printf "  %.1f times the time of a tenth of them\n", $1 / $3; exit $1 / $3 > 10 }' \
	<<<"$(cost lowskid report 60000.data) $(cost lowskid report 6000.data)" || missed=1

cat >queries.c <<-'EOF'
	#include <signal.h>
	#include <sqlite3.h>

	int main(void)
	{
		sqlite3 *db;
		int err;

		sqlite3_open(":memory:", &db);
		raise(SIGURG);
		err = sqlite3_exec(db, "create table t(id integer primary key, name text, price real);"
			"create index by_name on t(name);"
			"with recursive n(i) as (select 1 union all select i + 1 from n where i < 150)"
			"  insert into t select i, 'name' || (i * 7919 % 101), i * 0.5 from n;"
			"select a.name, count(*), sum(b.price) from t a join t b using (name) group by 1 order by 3;"
			"update t set price = price * 2 where name like '%7%';", 0, 0, 0);
		raise(SIGURG);
		return err;
	}
EOF
sqlite=$("$checkout/tests/rig/fetch" sqlite)
cc -O2 -I"$sqlite" -o queries queries.c "$sqlite/sqlite3.o" -lm
[[ -e accesses.data ]] || step-accesses accesses.data ./queries
lowskid mem --sort variable,address,type --format json accesses.data | jq -r '
	[.rows[] | select(.variable == "[heap, stack or mmap]" and .data_address[:5] != "0x7ff")] as $heap |
	def count(rows): [rows | .samples] | add;
	"mem on \(.accesses) accesses of SQLite, native:",
	"  \(count($heap[] | select(.type[:1] != "[")) / count($heap[]) * 1000 | round / 10)% of the" +
		" \(count($heap[])) to the heap have a type"'
with=$(cost lowskid mem --sort type,field,srcline,insn accesses.data)
without=$(cost lowskid mem --sort srcline,insn accesses.data)
awk '{
	printf "  %.2f s by type, field, line and instruction; %.2f s without types: %.2f times, against 2\n",
		$1, $3, $1 / $3
	print $1 <= 2 * $3 ? "  met" : "  MISSED"
	exit $1 > 2 * $3
}' <<<"$with $without" || missed=1
exit $missed
