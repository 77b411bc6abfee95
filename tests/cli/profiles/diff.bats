#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Folded stacks as input, and diff by symbol.

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf '%s\n' 'main;parse 3000' 'main;match;walk;walk 5000' 'main;send 1900' 'main;log 100' >before
	# Twice as long a run.
	printf '%s\n' 'main;parse 6040' 'main;match;walk;walk 7000' 'main;match;lock 3000' 'main;send 3960' >after
}

@test "folded: equal stacks add up, and names keep their spaces" {
	printf '%s\n' '# a remark' 'b;operator new(unsigned long) 2' '' 'a 1' 'b;operator new(unsigned long) 3' >in
	[ "$(lowskid flame in --format folded)" = $'a 1\nb;operator new(unsigned long) 5' ]
	lowskid flame - < <(cat in) | grep -F 'operator new(unsigned long) (5 samples, 83.33%)'
}

@test "folded: as Windows and editors save it" {
	lowskid flame before --format folded >expected
	sed 's/$/\r/' before >crlf
	iconv -t UTF-16 crlf >wide
	{ printf '\xef\xbb\xbf' && head -c -1 before; } >marked
	sed 's/ /\t/; s/$/ /' before >tabbed
	for file in crlf marked tabbed; do
		lowskid flame $file --format folded | cmp - expected
	done
	run -1 lowskid flame wide
	[[ $output == *"iconv -f UTF-16 -t UTF-8"* ]]
}

@test "folded: a line may be longer than any buffer, up to a limit" {
	seq -f 'function_%g' 100000 | paste -sd';' | sed 's/$/ 7/' >deep
	lowskid flame deep --format folded | cmp - deep
	{ cat before && head -c 5000000 /dev/zero | tr '\0' a; } >long
	run -1 lowskid flame long
	[[ $output == *"line 5 has over"* ]]
}

@test "folded: what is wrong is named" {
	while IFS='|' read -r text message; do
		printf '%b' "$text" >wrong
		run -1 lowskid flame wrong
		[[ $output == *"$message"* ]]
	done <<-'EOT'
		a 1\nb -2\n|line 2 of wrong does not end in a space and a count
		a 1\nb 1,000\n|line 2
		a 1 2\nb 3 4\n|already a comparison
		a 99999999999999999999\n|over 2^53
		a 1\nb\0 2\n|NUL
		a 0\n|no samples
	EOT
	printf 'a 1\nb;c' >part
	run -0 --separate-stderr lowskid flame part --format folded
	[[ $output == 'a 1' && ${stderr:?} == *"cut short"* ]]
	for option in --by=comm --event=cycles --cpu=0 --weight=period; do
		run -1 lowskid flame before $option
	done
}

@test "folded: filters by function" {
	[ "$(lowskid flame after --under match --hide lock --format folded)" = 'main;match;walk;walk 7000' ]
}

@test "diff: counts are compared first and shares second, and what sampling explains is marked" {
	lowskid diff before after --format json | jq_true '.before.samples == 10000 and .after.samples == 20000 and
		([.rows[].change_count | fabs] | . == (sort | reverse)) and
		all(.rows[]; .change_count == .after_count - .before_count) and
		(.rows | INDEX(.symbol) | map_values([(.change_points * 10 | round), .significant])) ==
		{lock: [150, true], walk: [-150, true], log: [-10, true], send: [8, false], parse: [2, false]}'
	lowskid diff before before | grep 'No count changed'
}

@test "diff: a function that was not touched is noise, however its share grew" {
	printf '%s\n' 'main;mended 6845' 'main;untouched 3155' >slow
	printf '%s\n' 'main;mended 1210' 'main;untouched 3170' >fast
	lowskid diff slow fast >table
	grep -A 1 'Before .*Symbol' table | grep -E -- '-5,635 .* less +mended'
	grep -E '31.55% +72.37% +noise +untouched' table
	lowskid diff slow fast --format svg >graph
	grep 'data-name="mended".*beyond the noise.*fill="#6464f0"' graph
	grep 'data-name="untouched".*within the noise.*fill="#ebebeb"' graph
}

@test "diff: with --children a recursion counts once" {
	lowskid diff before after --children --format json | jq_true '.rows | INDEX(.symbol) |
		.walk.before_percent == 50 and .main.after_percent == 100 and .match.change_points == 0'
}

@test "diff: the graph colours only what is beyond noise" {
	lowskid diff before after --format svg >graph
	grep 'data-name="lock".*points against before, beyond the noise.*fill="#f0' graph
	grep '1.00% of the run before is in stacks that are gone' graph
	lowskid diff before after --format folded | grep -x 'main;log 100 0'
}

@test "diff: a capture against folded stacks, with filters on both" {
	fake-capture polling lowskid.data
	lowskid flame --format folded >stacks
	lowskid diff lowskid.data stacks --hide poll --format json |
		jq_true '.before.filter.hidden == 600 and .after.samples == 1400 and [.rows[].change_points] == [0, 0]'
}

@test "diff: stamps go by stage unless symbols are asked for" {
	fake-pipeline run.data 2000
	lowskid diff run.data run.data --format json | jq_true '.rows[0] | has("symbol") | not'
	lowskid diff run.data run.data --by symbol --format json | jq_true '.rows[0] | has("symbol")'
	run -1 lowskid diff before after --by stage
	run -2 lowskid diff before after --by stage --children
	run -2 lowskid diff before after --by size
}

@test "diff: a table whose headings end in a number is not taken for stacks" {
	printf '%s\n' 'latency_us,core 1' 5,a 7,b >table
	lowskid diff table table --format json | jq_true '.rows[0].before_ns == 5000'
}
