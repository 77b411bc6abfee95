#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# tests/run --resume, in a checkout whose only test counts its runs.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export LOWSKID_CACHE=$PWD/cache NOTES=$PWD
	mkdir -p checkout/tests/cli
	cp "$BATS_TEST_DIRNAME/../run" checkout/tests
	printf '@%s "counts" {\n%s\n}\n' test 'echo >>"$NOTES/runs"; [ ! -e "$NOTES/broken" ]' \
		>checkout/tests/cli/counts.bats
	git -C checkout init -q
	commit
}

commit() {
	git -C checkout add .
	git -C checkout -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m test
}

# STATUS RUNS: how it ends, and how often the test has run by then.
resumed() {
	run "-$1" env PATH="${PATH//$BATS_LIBEXEC:/}" checkout/tests/run --resume cli
	[ "$(wc -l <runs)" -eq "$2" ]
}

@test "a file that has passed is run again only on other code" {
	resumed 0 1
	resumed 0 1
	[ "${lines[-1]}" = '1 passed, 0 failed, 0 skipped' ]
	echo '# changed' >>checkout/tests/cli/counts.bats
	resumed 0 2
	resumed 0 3
	commit
	resumed 0 4
	resumed 0 4
}

@test "a file that has failed is not remembered" {
	touch broken
	resumed 1 1
	resumed 1 2
	rm broken
	resumed 0 3
}

@test "a file that has passed is remembered though another of its suite fails" {
	printf '@%s "fails" {\n%s\n}\n' test false >checkout/tests/cli/fails.bats
	commit
	resumed 1 1
	resumed 1 1
	[ "${lines[-1]}" = '1 passed, 2 failed, 0 skipped' ]
}
