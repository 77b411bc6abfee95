#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Stamps from real processes, recorded without the module.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../checkout

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[ -z "${RECORDER-}" ] || kill -9 "$RECORDER" 2>/dev/null || true
	[ -z "${SERVER_PID-}" ] || kill "$SERVER_PID" 2>/dev/null || true
}

record() {
	lowskid record --stamps-only "$@"
}

# reports FILTER [FILE]
reports() {
	lowskid tail --format json "${2:-lowskid.data}" >report.json
	jq -c '{messages, dropped, incomplete, warnings, percentiles}' report.json
	jq_true "$1" report.json
}

server_start() {
	coproc SERVER { exec stamper serve "$1" 3>&-; }
	read -r -u "${SERVER[0]}"
}

# server_ask stamp|ask: leaves on or off in REPLY.
server_ask() {
	echo "$1" >&"${SERVER[1]}"
	read -r -u "${SERVER[0]}"
}

server_await() {
	local deadline=$((SECONDS + 30))
	until server_ask ask && [ "$REPLY" = "$1" ]; do
		((SECONDS < deadline))
		sleep 0.02
	done
}

# recorder_start OPTION...
recorder_start() {
	lowskid record --stamps-only "$@" 3>&- &
	RECORDER=$!
}

recorder_stop() {
	kill -TERM "$RECORDER"
	wait "$RECORDER"
}

@test "the header compiles alone, strictly, as C99 and as C++11" {
	local flags=(-O2 -Wall -Wextra -Werror -pedantic -Wconversion -Wshadow -Wcast-qual -I "$CHECKOUT/uapi")
	cat >use.c <<-'END'
		#include <lowskid/stamp.h>
		int main(void)
		{
			static struct lsk_stamp_config config;
			struct lsk_stamper *stamper;

			config.stages = "only";
			stamper = lsk_stamper_open(&config);
			lsk_stamp_begin_at(stamper, 7, LSK_CLOCK_TSC, lsk_stamp_now());
			lsk_stamp_end_fenced(stamper, 7, 0);
			lsk_stamper_close(stamper);
			config.slots = 100;
			stamper = lsk_stamper_open(&config);
			lsk_stamp_begin(stamper, 8);
			return stamper || errno != EINVAL;
		}
	END
	cc -std=c99 "${flags[@]}" -o c use.c
	c++ -x c++ -std=c++11 "${flags[@]}" -Wold-style-cast -o c++ use.c
	record -- sh -c './c && ./c++'
	reports '.messages == 2 and ([.stages[].name] | sort) == ["arrival", "only"]'
}

@test "stamping makes no system call and takes no page fault" {
	run stamper sealed 50000
	[ "$status" -ne 77 ] || skip "this kernel cannot filter system calls"
	[ "$status" -eq 0 ]
}

@test "no stamp of a short-lived descendant is missed" {
	# shellcheck disable=SC2016 # It is the inner shell's.
	record -- sh -c 'for i in $(seq 30); do (stamper plain 100 &) | cat; done'
	reports '.messages == 3000 and .incomplete == 0 and .warnings == []'
	reports '[.percentiles[].stage] == ["first", "second", "third", "(whole)"]'
}

@test "a thread's exit gives back its ring, recorder or not, and loses no stamp" {
	(ulimit -n 64 && stamper threads 300)
	record -- sh -c 'ulimit -n 256 && exec stamper threads 150'
	reports '.messages == 1500 and .incomplete == 0 and .warnings == []'
}

@test "the program's own destructors can stamp and close as a thread exits" {
	record -- stamper destructor 1
	reports '.messages == 11'
}

@test "a library stays loaded until the thread that opened a stamper in it has exited" {
	cat >plugin.c <<-'END'
		#include <lowskid/stamp.h>
		void *plugin_open(void)
		{
			static struct lsk_stamp_config config;
			return lsk_stamper_open(&config);
		}
	END
	cat >host.c <<-'END'
		#include <dlfcn.h>
		#include <pthread.h>
		static void *run(void *unused)
		{
			void *plugin = dlopen("./plugin.so", RTLD_NOW);
			((void *(*)(void))dlsym(plugin, "plugin_open"))();
			dlclose(plugin);
			plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD);
			return plugin && !dlclose(plugin) ? plugin : unused;
		}
		int main(void)
		{
			pthread_t thread;
			void *stayed;
			return pthread_create(&thread, 0, run, 0) || pthread_join(thread, &stayed) || !stayed ||
			       dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD);
		}
	END
	c++ -x c++ -std=c++11 -fsyntax-only -fPIC -Wall -Wextra -Werror -pedantic -I "$CHECKOUT/uapi" plugin.c
	cc -std=c99 -shared -fPIC -Wall -Wextra -Werror -pedantic -I "$CHECKOUT/uapi" -o plugin.so plugin.c
	cc -pthread -o host host.c
	./host
}

@test "other threads can ask and close while a stamper's own exits, with a cancellation pending" {
	stamper exits 300
}

@test "-p lasts for a child that outlives its parent" {
	sh -c '(until [ -e seen ]; do sleep 0.02; done; sleep 0.3; exec stamper plain 10) &
		sleep 1.2; touch seen' 3>&- &
	local parent=$!
	record -p "$parent"
	reports '.messages == 10'
}

@test "no stamp is missed of a command that clears its environment" {
	record -- env -i "$(command -v stamper)" plain 100
	reports '.messages == 100 and .warnings == []'
	lowskid dump --header | jq_true '.stamps.unreached == 0'
}

@test "nor of a running process's new threads" {
	coproc SERVER { exec stamper threads-on-request 20 3>&-; }
	read -r -u "${SERVER[0]}"
	recorder_start -p "$SERVER_PID"
	until grep -q "@lowskid-stamps-$SERVER_PID\$" /proc/net/unix; do
		kill -0 "$RECORDER"
		sleep 0.02
	done
	echo >&"${SERVER[1]}"
	wait "$RECORDER"
	reports '.messages == 200 and .warnings == []'
}

@test "a ring that could not be handed over is counted" {
	unshare -Urn true 2>/dev/null || skip 'it needs a network namespace'
	run -124 record -- unshare -Urn timeout 1.2 stamper pair 1000000
	[[ $output == *'2 stamp rings were found late'* ]]
	lowskid dump --header | jq_true '.stamps | .unreached == 2 and .messages > 0'
}

@test "a command that daemonises is followed, with or without its environment" {
	record -- stamper daemon 100
	reports '.messages == 100'
	record -- env -i "$(command -v stamper)" daemon 100
	reports '.messages == 100'
}

@test "stamps come from the measured tasks alone" {
	local threads='[.[] | select(.type == "stamp") | .tid] | unique'
	coproc SERVER { exec stamper pair 1000000 3>&-; }
	until [ "$(find "/proc/$SERVER_PID/fd" -lname '/memfd:*' | wc -l)" -eq 2 ]; do
		sleep 0.02
	done
	record -t "$SERVER_PID" -- sleep 0.2
	lowskid dump --format json | jq_true -s "$threads == [$SERVER_PID]"

	# Beside -p, the command only sets the time.
	record -p "$SERVER_PID" -- sh -c 'stamper plain 100; sleep 0.2'
	lowskid dump --format json | jq_true -s "$threads | length == 2"

	run -0 record --no-inherit -- sh -c 'stamper plain 100; true'
	[[ $output == *'not among the measured tasks'*' 0 stamps'* ]]
}

@test "it needs no root, and the report says what is then unknown" {
	local as=()
	if ((EUID == 0)); then
		as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	fi
	# By descriptor, as that user may not be able to reach the checkout.
	"${as[@]}" /proc/self/fd/7 record --stamps-only -o - -- /proc/self/fd/8 plain 500 \
		7<"$(command -v lowskid)" 8<"$(command -v stamper)" | lowskid tail - >report
	grep -q ' of 500 messages ' report
	grep -q 'no kernel events, so it is unknown' report
}

@test "the warm-up is left out" {
	record -- stamper warm 50
	reports '.messages == 50'
}

@test "a message crosses processes, and a child cannot write to its parent's ring" {
	run -0 record -- stamper hand-over 300
	[[ $output == *"used its parent's stamper"* ]]
	reports '.messages == 300 and .incomplete == 0 and .warnings == []'
	lowskid tail --message 17 --format json |
		jq_true '[.parts[] | select(.kind == "queued") | .stage] == ["second"]'
}

@test "an arrival time can come from any of the clocks" {
	record -- stamper late 400
	reports '.percentiles[0] | .stage == "arrival" and .min_ns > 4.99e6 and (.p90_ns | number) < 5.01e6'
}

@test "a full ring drops and counts, and no damaged message is reported" {
	run -0 record -- stamper flood 200000
	[[ $output =~ \ ([0-9]+)\ stamps, ]]
	reports ".dropped > 0 and .dropped + ${BASH_REMATCH[1]} == 1000000"
	reports '[.percentiles[].messages] | unique | length == 1'
}

@test "a writer that is killed keeps its stamps" {
	run record -- stamper crash 1000
	[ "$status" -eq 137 ]
	reports '.messages == 1000 and .incomplete == 1'
}

@test "a writer that scribbles on its ring harms neither record nor tail" {
	local seed
	for seed in 1 2 3; do
		run -0 record -- stamper scribble "$seed"
		[[ $output == *"were invalid"* ]]
		reports '.messages >= 20'
	done
}

@test "damage after a backdated stamp does not condemn the messages that were already read" {
	run -0 record -- stamper backdate 20
	[[ $output == *"1 stamps were invalid"* ]]
	reports '.messages == 21'
}

@test "recording attaches to a running process, lets go, and attaches again" {
	server_start 100
	server_ask stamp
	[ "$REPLY" = off ]
	recorder_start -p "$SERVER_PID" -o first.data
	server_await on
	server_ask stamp

	run record -p "$SERVER_PID" -o rival.data -- true
	[[ $output == *"another recording has it"* ]]
	server_await on

	recorder_stop
	server_await off
	server_ask stamp
	recorder_start -p "$SERVER_PID" -o second.data
	server_await on
	server_ask stamp
	server_ask stamp
	recorder_stop
	reports '.messages == 100' first.data
	reports '.messages == 200 and .dropped == 0' second.data
}

@test "after its recorder is killed a program only drops, and can be recorded again" {
	server_start 100
	recorder_start -p "$SERVER_PID" -o killed.data
	server_await on
	kill -9 "$RECORDER"
	wait "$RECORDER" || true
	for _ in 1 2 3 4 5; do
		server_ask stamp
	done

	recorder_start -p "$SERVER_PID"
	until [ -s lowskid.data ] && grep -q lowskid-stamps "/proc/$RECORDER/maps"; do
		kill -0 "$RECORDER"
		sleep 0.02
	done
	sleep 0.5
	server_ask stamp
	recorder_stop
	reports '.messages == 100 and .dropped == 0'
}

@test "the ring has no race, and accounts for every stamp" {
	# Its shadow memory does not fit beside all the randomness of newer kernels.
	run -0 setarch -R "$CHECKOUT/build/tests/race/stamps"
	read -r taken dropped <<<"$output"
	((taken > 1000 && dropped > 0 && taken + dropped == 600000))
}
