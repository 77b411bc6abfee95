// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "capture/perf/records/sampler.h"

#define FOREIGN_ID 999

/* Each one's id is its index and 1. */
enum {
	TIMER,
	FAULT_KEVENT,
	USER_FAULTS,
	KERNEL_FAULTS,
	FIXED,
	FIXED_CUT,
	ROTATED,
	ROTATED_CUT,
	EVSELS
};

#define SAMPLER(event, ...)                                                            \
	{                                                                              \
		PERF_TYPE_SOFTWARE, .config = (event), .sample_period = 1, __VA_ARGS__ \
	}

static struct lsk_perf_evsel evsels[EVSELS] = {
	[TIMER] = { SAMPLER(PERF_COUNT_SW_CPU_CLOCK), LSK_PERF_COUNTER },
	[FAULT_KEVENT] = { SAMPLER(PERF_COUNT_SW_PAGE_FAULTS), LSK_PERF_KEVENT },
	[USER_FAULTS] = { SAMPLER(PERF_COUNT_SW_PAGE_FAULTS, .exclude_kernel = 1) },
	[KERNEL_FAULTS] = { SAMPLER(PERF_COUNT_SW_PAGE_FAULTS, .exclude_user = 1) },
	[FIXED_CUT] = { SAMPLER(PERF_COUNT_SW_CONTEXT_SWITCHES), LSK_PERF_CUT },
	[ROTATED_CUT] = { SAMPLER(PERF_COUNT_SW_CONTEXT_SWITCHES), LSK_PERF_CUT },
};
static const struct lsk_perf_evlist list = { .evsels = { evsels, EVSELS } };
static struct lsk_perf_samplers samplers = { .list = &list };

/* The index of the event, or -1. With @leader, the sample reads that and the event after it. */
static int sampler_of(uint64_t id, uint64_t time, uint16_t mode, int leader)
{
	const uint64_t reading[] = { 2, 0, 0, 70, leader + 1, 80, leader + 2 };
	size_t size = sizeof(struct lsk_perf_sample_head) + (leader ? sizeof(reading) : 0);
	struct lsk_perf_sample_head *sample = g_malloc(size);
	const struct lsk_perf_evsel *evsel;

	*sample = (struct lsk_perf_sample_head){ { PERF_RECORD_SAMPLE, mode, size },
						 id,
						 .time = time };
	if (leader)
		memcpy(sample->rest, reading, sizeof(reading));
	evsel = lsk_perf_sampler_find(&samplers, lsk_map_pointer(&samplers.evsels, id), sample);
	g_free(sample);
	return evsel ? (int)(evsel - evsels) : -1;
}

static void a_repeated_id_and_time_is_the_other_event_of_that_mode(void **state)
{
	const uint16_t user = PERF_RECORD_MISC_USER, kernel = PERF_RECORD_MISC_KERNEL;

	assert_int_equal(sampler_of(USER_FAULTS + 1, 10, user, 0), USER_FAULTS);
	assert_int_equal(sampler_of(TIMER + 1, 11, kernel, 0), TIMER);
	assert_int_equal(sampler_of(USER_FAULTS + 1, 10, user, 0), FAULT_KEVENT);
	assert_int_equal(sampler_of(USER_FAULTS + 1, 20, user, 0), USER_FAULTS);
	assert_int_equal(sampler_of(FAULT_KEVENT + 1, 30, kernel, 0), FAULT_KEVENT);
	assert_int_equal(sampler_of(FAULT_KEVENT + 1, 30, kernel, 0), KERNEL_FAULTS);
}

static void a_switch_is_of_the_group_that_it_reads(void **state)
{
	const uint16_t kernel = PERF_RECORD_MISC_KERNEL;

	assert_int_equal(sampler_of(ROTATED_CUT + 1, 40, kernel, ROTATED), ROTATED_CUT);
	assert_int_equal(sampler_of(ROTATED_CUT + 1, 40, kernel, FIXED), FIXED_CUT);
	assert_int_equal(sampler_of(FOREIGN_ID, 50, kernel, FIXED), FIXED_CUT);
	assert_int_equal(sampler_of(FOREIGN_ID, 60, kernel, 0), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_repeated_id_and_time_is_the_other_event_of_that_mode),
		cmocka_unit_test(a_switch_is_of_the_group_that_it_reads),
	};

	for (size_t i = 0; i < EVSELS; i++)
		lsk_map_insert(&samplers.evsels, i + 1)->pointer = &evsels[i];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
