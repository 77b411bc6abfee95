#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The default stacks of cc1plus beside perf's DWARF ones, on this machine: the unwinder's rate, the
# size of the file, and the time that each tool adds up to a folded flame graph.
set -euo pipefail
cd "$(dirname "$0")/../.."
unset DEBUGINFOD_URLS

. tests/support/bench.bash
user_directory_enter Stacks build/lowskid build/tests/tools/unwind-rate

printf '#include <regex>\nstd::regex narrow("a+");\nstd::wregex wide(L"a+");\n' | g++ -x c++ -E - >load.ii
load="$(g++ -print-prog-name=cc1plus) -quiet -O2 load.ii -o /dev/null"
event='-N -e cpu-clock:u -c 250007'

# NAME LINE: keeps its seconds, less those of the load, which times itself.
added_take() {
	local start
	rm -f ./*.data* load.seconds folded script
	start=$EPOCHREALTIME
	"${user[@]}" bash -c "$2" &>log
	jq -n "$EPOCHREALTIME - $start - ($(<load.seconds))" >>"$1.seconds"
	stat -c %s ./*.data >"$1.bytes"
}

timed="bash -c 'TIMEFORMAT=%U+%S; { time $load; } 2>load.seconds'"
for _ in 1 2 3; do
	added_take ours "./lowskid record $event -g -- $timed && ./lowskid flame --no-inline --format folded >folded"
	added_take theirs "perf record $event --call-graph dwarf --user-callchains -m 2M -- $timed &&
		perf script --no-inline >script"
done
rm -f ./*.data*
# shellcheck disable=SC2086
"${user[@]}" ./lowskid record $event --call-graph dwarf,16K -- $load 2>log
./unwind-rate lowskid.data >rates

jq -rn --slurpfile ours ours.seconds --slurpfile theirs theirs.seconds --slurpfile rates rates \
	--slurpfile small ours.bytes --slurpfile large theirs.bytes '
	def verdict: if . then "met" else "MISSED" end;
	def hundredths: . * 100 | round / 100;
	($ours | sort[1]) as $ours | ($theirs | sort[1]) as $theirs |
	"Unwinding cc1plus, native: \($rates[1]) stacks a second, and \($rates[0]) while the rules are " +
		"worked out; target 200000: \($rates[1] >= 200000 | verdict)",
	"Its file: \($small[0]) bytes, and with perf \($large[0]): 1/\($large[0] / $small[0] | round), " +
		"target 1/100: \($large[0] >= 100 * $small[0] | verdict)",
	"Added up to a folded flame graph: \($ours | hundredths) s, and by perf \($theirs | hundredths) s: " +
		"1/\($theirs / $ours | hundredths), target 1/10: \($theirs >= 10 * $ours | verdict)"' | tee rows
! grep -q MISSED rows
