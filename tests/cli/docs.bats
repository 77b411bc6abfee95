#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The manual against the tool.

setup() {
	cd "$BATS_TEST_DIRNAME/../.." || return
}

@test "each command line in the manual has a command and options that exist" {
	local line help option checked=0 options=0
	while read -r line; do
		echo "$line"
		help=$(lowskid "$(cut -d ' ' -f 2 <<<"$line")" --help)
		for option in $(grep -oE -- ' (--[a-z][a-z-]+|-[a-zA-Z])' <<<"${line%% -- *}" || :); do
			grep -qE -- "[ ,[]${option}\\b" <<<"$help"
			options=$((options + 1))
		done
		checked=$((checked + 1))
	done < <(grep -hoP '^(sudo )?\Klowskid [a-z][^|#&]*' README.md docs/*.md)
	((checked > 50 && options > 50))
}

@test "each link in the manual leads to a file, and to a heading if it names one" {
	local page link file checked=0
	for page in README.md docs/*.md; do
		for link in $(grep -oP '\]\(\K[^):]+(?=\))' "$page" || :); do
			echo "$page: $link"
			file=$(dirname "$page")/${link%%#*}
			[[ $link != \#* ]] || file=$page
			[ -f "$file" ]
			[[ $link != *\#* ]] ||
				sed -n 's/^#\+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -qx "${link#*#}"
			checked=$((checked + 1))
		done
	done
	((checked > 20))
}
