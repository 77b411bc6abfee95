#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What explain gives to each of its runs, and what it puts on its page. Without the module it makes
# two runs. It never runs as root here, so that it cannot load one.

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	chmod 777 .
}

explain() {
	local as=()
	((EUID)) || as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	# By descriptor, as that user may not be able to reach the checkout.
	TMPDIR=. "${as[@]}" /proc/self/fd/7 explain "$@" 7<"$(command -v lowskid)"
}

# Leaves a line in "sums" for each run.
SUM=(sh -c 'cksum >>sums')

runs_read() {
	cat sums
	[ "$(uniq -c sums | xargs)" = "2 $(cksum)" ]
}

@test "each run reads a file from where the first did" {
	seq 1000 >in.txt
	{ read -r && explain -- "${SUM[@]}"; } <in.txt
	seq 2 1000 | runs_read
}

@test "each run gets all that came through a pipe, of any size" {
	local lines
	for lines in 0 1 1000 300000; do
		rm -f sums
		seq "$lines" | explain -- "${SUM[@]}"
		seq "$lines" | runs_read
	done
}

@test "or through a socket" {
	perl -MSocket -e 'socketpair(my $ours, my $theirs, AF_UNIX, SOCK_STREAM, 0);
		if (fork) { close $ours; open STDIN, "<&", $theirs; exec @ARGV }
		print $ours "$_\n" for 1 .. 20000' bash -c "$(declare -f explain); explain -- sh -c 'cksum >>sums'"
	seq 20000 | runs_read
}

@test "a pipe that never ends holds nothing up" {
	yes | explain -- sh -c 'head -c 300000 | cksum >>sums'
	yes | head -c 300000 | runs_read
	mkfifo silent
	explain -- true <>silent
}

@test "input that the command does not read is left for the next reader" {
	[ "$(seq 3 | { explain -- true >/dev/null && cat; } | xargs)" = '1 2 3' ]
}

@test "input that cannot be kept reaches the first run whole, and there is no second" {
	seq 100000 | (ulimit -f 100 && explain --format json -- "${SUM[@]}") |
		holds '.skipped.flame | test("same input again.*File too large.*< FILE")'
	[ "$(<sums)" = "$(seq 100000 | cksum)" ]
}

@test "a run that plainly differs from the first gives no finding, and ends the runs" {
	# shellcheck disable=SC2016 # It is the inner shell's.
	explain --format json -- sh -c 'echo >>runs; [ -e spent ] || while [ $((i += 1)) -lt 300000 ]; do :; done
		: >spent' >result.json
	holds '(.skipped.flame | test("the runs differ: run 2 took")) and all(.findings[]; .step == "use")' result.json
	[ "$(wc -l <runs)" -eq 2 ]
}

@test "the page has the program's name, and its arguments only on request" {
	explain -o page.html -- /bin/true --password=hunter2
	grep -F '<h1>true</h1>' page.html
	run -1 grep -F hunter2 page.html
	lowskid view -o view.html explain.data
	run -1 grep -F hunter2 view.html
	explain -o private.html --keep-private -- /bin/true --password=hunter2
	grep -F '<h1>/bin/true --password=hunter2</h1>' private.html
}
