#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The commands of the tutorial, as the page has them.

load ../../support/guest

guest_main() {
	ln -s "$CHECKOUT/examples" .
	XDG_CACHE_HOME=/tmp step tutorial bash -e tutorial.sh
}

setup_file() {
	awk '/^```/ { shown = $0 == "```sh"; next } shown { sub(/^sudo /, ""); print }' \
		"$CHECKOUT/docs/tutorial.md" >"$BATS_FILE_TMPDIR/tutorial.sh"
	guest_run guest_main --timeout 600 >&2
}

@test "it finds the line that the page quotes, and the mended program waits less for memory" {
	step_gave tutorial 0
	grep -F Backend_Bound.Memory_Bound tutorial.out
	grep -F "from a stride, at grid_sum (grid.c:$(grep -n 'sum += ' "$CHECKOUT/examples/grid.c" | cut -d : -f 1))" tutorial.out
	jq -s 'map(.nodes[] | select(.name == "Backend_Bound.Memory_Bound").percent)' before.json after.json |
		holds '.[0] > 80 and (.[1] | number) < .[0] - 20'
}
