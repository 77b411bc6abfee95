// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/child.h"

#include <sched.h>

#include "base/cpuset.h"
#include "capture/workload/proc.h"
#include "support/c/unit.h"

/* On one CPU, the answer can preempt the child before it is back in read(). */
static void the_child_is_awaited_until_it_sleeps(void **state)
{
	static const uint8_t nop[] = { 0x90 };
	g_autoptr(GBytes) body = g_bytes_new_static(nop, sizeof(nop));
	const struct lsk_experiment experiment = {
		.snippet.body = body, .cpu = sched_getcpu(), .unroll = 1, .scratch_bytes = 4096
	};
	struct lsk_timing timing;
	struct lsk_child child;

	assert_int_equal(lsk_cpuset_pin(experiment.cpu, 0), 0);
	assert_int_equal(lsk_child_start(&child, &experiment), 0);
	for (int run = 0; run < 500; run++) {
		assert_int_equal(lsk_child_run(&child, LSK_SNIPPET_SHORT, 1000, false, &timing), 0);
		lsk_child_await_sleep(&child);
		assert_int_equal(lsk_thread_running_cpu(child.pid, child.pid), -1);
	}
	lsk_child_stop(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_child_is_awaited_until_it_sleeps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
