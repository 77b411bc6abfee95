#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What docs/privacy.md says of bundles and exports. All that is not to be passed on is called private.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unpacked
load ../../support/same
load ../perf
load ../checkout

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake-waits strangers lowskid.data
}

teardown() {
	[[ ! ${started-} ]] || kill "${started[@]}"
}

# ORIGINAL COPY COMMAND...
answers_agree() {
	local command
	for command in "${@:3}"; do
		# shellcheck disable=SC2086
		lowskid $command "$1" >before
		# shellcheck disable=SC2086
		lowskid $command "$2" >after
		[ "$(wc -l <before)" -gt 1 ]
		diff before after
	done
}

@test "bundle: no arguments, and nothing of unrelated tasks" {
	[ "$(unpacked lowskid.data | grep -ao 'private[-/_][a-z]*' | sort -u | wc -l)" = 6 ]
	run -0 lowskid bundle
	[[ $output == *"with 0 files"*--keep-private* ]]
	unpacked lowskid.bundle/lowskid.data >all
	grep -aq //inherited all
	run -1 grep -a private all
	lowskid dump --header lowskid.bundle/lowskid.data | holds '.command == ["lowskid", "record", "-g", "--", "./engine"]'
	lowskid offcpu -a --format json lowskid.bundle/lowskid.data |
		holds '.threads | map(select(.tid == 10).thread) == ["[other]"]'
	answers_agree lowskid.data lowskid.bundle/lowskid.data offcpu 'report -s comm,symbol' 'tail --over 1ns' \
		'dump -p 7,8'
	grep engine after

	lowskid bundle --keep-private -o whole
	cmp lowskid.data whole/lowskid.data
}

@test "bundle: captures of the module give the same answers" {
	local stored=$CHECKOUT/tests/formats/1
	for name in book flight; do
		lowskid bundle -o $name "$stored/$name.data"
		answers_agree "$stored/$name.data" $name/lowskid.data 'tail --format json' offcpu
		lowskid dump --only tasks $name/lowskid.data | grep -m1 -F '[other]'
	done
	lowskid bundle -o traced "$stored/bundle/lowskid.data"
	answers_agree "$stored/bundle/lowskid.data" traced/lowskid.data 'path --show branches'
}

@test "bundle: a damaged chunk is not passed on, and stays marked" {
	# The first chunk, the description, ends with its checksum. A sound copy follows, so that the file opens.
	end=$((16 + 24 + $(od -An -tu4 -j32 -N4 lowskid.data)))
	{ head -c $((end - 4)) lowskid.data && printf flaw && tail -c +17 lowskid.data; } >damaged
	lowskid bundle damaged
	[ -z "$(head -c "$end" lowskid.bundle/lowskid.data | tail -c +41 | tr -d '\0')" ]
	lowskid report --format json lowskid.bundle/lowskid.data | holds '.damage != null and .samples == 1'
}

@test "export: no arguments, and no names of unrelated tasks" {
	for format in perfetto perf kallsyms; do
		lowskid export --to $format >$format.out
	done
	lowskid export --to pprof | gzip -d >pprof.out
	lowskid flame --by comm >flame.out
	lowskid offcpu --format svg >offcpu.out
	run -1 grep -al private ./*.out
	[ "$(grep -al engine ./*.out | wc -l)" = 5 ]
	grep -q 'preempted by.*hog' perfetto.out
	run -1 grep -a hog perf.out

	lowskid export --to perfetto --keep-private | grep private-task
	lowskid export --to perf --keep-private | grep -aq /private/program
	run -2 lowskid export --to pprof --keep-private
}

@test "bundle and export of perf.data: the same, in each of its forms, and perf reads them" {
	perf_require
	cp "$(command -v sleep)" private-sleep
	./private-sleep 60 3>&- &
	started=($!)
	"$CHECKOUT/build/workloads/stacks-fp" attach 1000 >ready 3>&- &
	started+=($!)
	until [[ -s ready && $(<"/proc/${started[0]}/comm") == private-sleep &&
		$(<"/proc/${started[0]}/stat") == *') S '* ]]; do
		sleep 0.01
	done
	record=(-g --no-bpf-event --buildid-all -p "${started[0]},${started[1]}" -- sh -c 'sleep 0.1' --password=private)
	perf_record -o plain "${record[@]}"
	perf_record -z -o packed "${record[@]}"
	perf_record -o - "${record[@]}" >piped
	grep -aq password=private plain
	grep -aq /private-sleep plain

	perf_use_newest
	for form in plain packed piped; do
		lowskid bundle -o "$form.bundle" $form
		lowskid export --to perf -o "$form.bundle/exported" $form
		run -1 grep -ral private-sleep "$form.bundle"
		run -1 grep -ral password=private "$form.bundle"
		answers_agree $form "$form.bundle/perf.data" 'report --children -s comm,symbol'
		perf script --show-task-events --show-mmap-events -G -F comm,ip -i "$form.bundle/perf.data" >theirs
		grep -F '[other]' theirs
		run -1 grep private theirs
		same <(perf script -G -F comm,ip -i $form) <(grep -v PERF_RECORD theirs)
	done
}

@test "bundle of perf.data: a cut file, and the directory of --kcore" {
	mkdir -p directory/kcore_dir
	fake-perf kernel >directory/data
	printf 'ffffffff8100%s\n' '1000 T first' '2000 T second' '3000 T _etext' >directory/kcore_dir/kallsyms
	lowskid bundle -o whole directory
	answers_agree directory whole/perf.data report
	grep second after

	head -c -8 directory/data >short
	lowskid bundle -o part short
	lowskid report --format json part/perf.data | holds '.damage != null and .samples == 2'
}

@test "bundle of perf.data: the fields of tracepoints are left out" {
	perf record -q -N -e sched:sched_process_fork -- sh -c 'echo private-name >/proc/$$/comm; (:); echo sh >/proc/$$/comm' ||
		skip "perf cannot record tracepoints here"
	lowskid bundle perf.data
	answers_agree perf.data lowskid.bundle/perf.data 'report -s pid'
	# The name is in the command line, in its own record, and twice in the fields. It has a sample.
	[ "$(grep -ao private-name perf.data | wc -l)" -ge 4 ]
	[ "$(grep -ao private-name lowskid.bundle/perf.data | wc -l)" = 1 ]
}
