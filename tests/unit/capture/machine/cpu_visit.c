// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/cpu_visit.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/c/unit.h"

struct trail {
	int count;
	int cpus[LSK_MAX_CPUS];
	int taken_cpu; /* Or -1. */
};

/* On the taken CPU it gets no further, as behind a real-time thread, until it is moved. */
static void cpu_note(void *context)
{
	struct trail *trail = context;

	while (sched_getcpu() == trail->taken_cpu)
		usleep(1000);
	trail->cpus[trail->count++] = sched_getcpu();
}

static struct trail *trail_make(const struct lsk_cpuset *cpus, int taken_cpu, int wait_ms)
{
	struct trail *trail = mmap(NULL, sizeof(*trail), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	trail->taken_cpu = taken_cpu;
	lsk_cpus_visit(cpus, &(struct lsk_cpu_visit){
				     .run = cpu_note, .context = trail, .wait_ms = wait_ms });
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	assert_int_equal(errno, ECHILD);
	return trail;
}

static void each_cpu_is_visited_once(void **state)
{
	struct lsk_cpuset cpus;
	struct trail *trail;
	int index = 0;

	assert_int_equal(lsk_cpuset_get_affinity(&cpus, 0), 0);
	trail = trail_make(&cpus, -1, 60000);
	assert_int_equal(trail->count, lsk_cpuset_count(&cpus));
	lsk_cpuset_for_each(cpu, &cpus)
		assert_int_equal(trail->cpus[index++], cpu);
}

static void a_taken_cpu_does_not_hold_up_the_rest(void **state)
{
	struct lsk_cpuset cpus;
	struct trail *trail;
	int first, second;

	assert_int_equal(lsk_cpuset_get_affinity(&cpus, 0), 0);
	first = lsk_cpuset_next(&cpus, -1);
	second = lsk_cpuset_next(&cpus, first);
	if (second < 0)
		skip();
	assert_int_equal(lsk_cpuset_pin(second, 0), 0);
	trail = trail_make(&cpus, first, 0);
	assert_int_equal(trail->count, lsk_cpuset_count(&cpus));
	assert_int_equal(trail->cpus[0], second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cpu_is_visited_once),
		cmocka_unit_test(a_taken_cpu_does_not_hold_up_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
