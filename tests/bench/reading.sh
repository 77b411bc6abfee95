#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report, flame and edges beside perf, on perf.data files of 200 MB or more.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/build:$PWD/build/tests/tools:$PATH
unset DEBUGINFOD_URLS

readonly bytes=200000000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
missed=0

# The large C++ program is clang, as it compiles a file that is heavy with templates.
compile_record() {
	perf record -q -N -e cpu-clock:u --user-callchains -o "$@" -- clang++ -O2 -c load.cc
}

# NAME: makes NAME.large, and NAME.small with a tenth of its samples.
file_grow() {
	local times=$((bytes / 9 / $(stat -c %s "$1") + 1))

	repeat-perf "$1" $times >"$1.small"
	repeat-perf "$1" $((10 * times)) >"$1.large"
}

# RUNS LIMIT COMMAND...: the seconds and the KiB of the best run. Each is stopped at LIMIT seconds.
cost() {
	local run start

	for ((run = 0; run < $1; run++)); do
		start=$EPOCHREALTIME
		command time -q -f %M -o memory timeout "$2" "${@:3}" >/dev/null 2>errors ||
			(($? == 124)) || { cat errors >&2 && return 1; }
		echo "$start $EPOCHREALTIME $(<memory)"
	done | awk '{ print $2 - $1, $3 }' | sort -n | head -n 1
}

# NAME COMMAND TARGET PERF-COMMAND [OPTIONS THAT SPARE PERF WORK]
compare() {
	local file=$1.large ours limit theirs spared='0 0' tenth=''

	ours=$(cost 3 0 lowskid "$2" "$file")
	limit=$(awk -v target="$3" '{ print int(target * $1 * 1.5) + 15 }' <<<"$ours")
	# shellcheck disable=SC2086
	{
		theirs=$(cost 1 "$limit" perf $4 -i "$file")
		[[ ! ${5-} ]] || spared=$(cost 1 0 perf $4 $5 -i "$file")
	}
	[[ ! -e $1.small ]] || tenth=$(cost 3 0 lowskid "$2" "$1.small")

	echo "$2 on $1, $(($(stat -c %s "$file") / 1000000)) MB, native:"
	awk -v target="$3" -v limit="$limit" -v peer="perf $4" -v options="${5-}" '{
		printf "  %.2f s and %d MiB; %s %s%.2f s and %d MiB: %.1f times as fast, against %d\n",
			$1, $2 / 1024, peer, ($3 >= limit ? "stopped at " : ""), $3, $4 / 1024, $3 / $1, target
		if ($5)
			printf "  with %s, perf takes %.2f s and %d MiB: %.1f times\n",
				options, $5, $6 / 1024, $5 / $1
		if ($7)
			printf "  %.1f times the time and %.2f the memory of a tenth of the samples\n",
				$1 / $7, $2 / $8
		# The memory of a perf that was stopped is only what it had by then.
		met = $3 / $1 >= target && ($2 <= $4 || $3 >= limit && $2 <= $6) &&
			(!$7 || $1 / $7 <= 10 && $2 / $8 <= 1.5)
		print met ? "  met" : "  MISSED"
		exit !met
	}' <<<"$ours $theirs $spared $tenth" || missed=1
}

cat >load.cc <<-'EOF'
	#include <regex>
	bool narrow(const std::string &text) { return std::regex_match(text, std::regex("a+")); }
	bool wide(const std::wstring &text) { return std::regex_match(text, std::wregex(L"a+")); }
EOF
compile_record clang-flat -F 20000
file_grow clang-flat
compile_record clang-fp -g -c 100000
file_grow clang-fp
compile_record clang-dwarf --call-graph dwarf -c 200000 -m 32M
repeat-perf clang-dwarf $((bytes * 21 / 20 / $(stat -c %s clang-dwarf) + 1)) >clang-dwarf.large
step-branches stepped br_inst_retired.near_taken 7 >/dev/null
lowskid export --to perf stepped >branches
file_grow branches

compare clang-flat report 2 'report --stdio'
for name in clang-fp clang-dwarf; do
	compare $name report 2 'report --stdio' '--no-children -g none --no-inline'
	compare $name flame 20 script --no-inline
done
compare clang-dwarf report 1 'report --stdio --no-children -g none --no-inline'
compare branches edges 10 'report --stdio -b'
exit $missed
