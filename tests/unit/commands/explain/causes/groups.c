// SPDX-License-Identifier: GPL-2.0
/* A finding names a place only if enough samples are there, and loses no time if it cannot. */
#include "commands/explain/causes/pipeline.h"
#include "commands/explain/causes/time.h"
#include "support/c/capture.h"
#include "support/c/unit.h"

asm(".text\n"
    ".type hot, @function; hot: ret; .size hot, 1\n"
    ".type warm, @function; warm: ret; .size warm, 1\n");
extern const char hot[], warm[];

static void locations_conclude(lsk_finding_vec *findings, struct lsk_location *location)
{
	static const struct lsk_method_node source = { .name = "Backend_Bound.Memory_Bound" };
	static const struct lsk_topdown_node node = { .source = &source };

	location->node = &node;
	location->slots_percent = 100;
	lsk_findings_add_locations(findings, &(lsk_location_vec){ &location, .count = 1 }, 100);
}

static void time_conclude(lsk_finding_vec *findings, struct lsk_location *location)
{
	const struct lsk_profile *profile = &location->profile;
	struct lsk_account account = { .symbols = profile->symbols };

	lsk_vec_for_each(bucket, &profile->buckets) {
		struct lsk_account_entry *entry =
			lsk_account_entry(&account, LSK_TIME_USER, bucket->stack);

		entry->samples = bucket->tally.samples;
		entry->percent = 100 * (double)entry->samples / (double)profile->samples;
	}
	lsk_findings_add_running(findings, &account);
	lsk_account_free(&account);
}

/* That of the findings in @function, or with NULL of those that lack samples. */
static double percent_sum(const lsk_finding_vec *findings, const char *function)
{
	double percent = 0;

	lsk_vec_for_each(finding, findings) {
		if (g_strcmp0(lsk_place_function(&finding->place), function))
			continue;
		assert_int_equal(finding->lacks_samples, !function);
		assert_int_equal(!finding->instruction, !function);
		percent += finding->percent;
	}
	return percent;
}

static void places_check(uint64_t hot_samples, uint64_t warm_samples, double hot_percent,
			 double warm_percent)
{
	void (*const concluders[])(lsk_finding_vec *, struct lsk_location *) = { locations_conclude,
										 time_conclude };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_location location = { .event = "MEM_LOAD_RETIRED.L2_HIT" };

	lsk_fake_mmap_self(fake, 0, 7);
	for (uint64_t i = 0; i < hot_samples + warm_samples; i++) {
		uint64_t ip = (uintptr_t)(i < hot_samples ? hot : warm);

		lsk_fake_sample(fake, &(struct lsk_fake_sample){ 0, i + 1, 7, 7, .ip = ip });
	}
	assert_int_equal(lsk_reader_open(&location.reader, lsk_fake_finish(fake, true), NULL), 0);
	lsk_profile_read(&location.profile, &location.reader);

	for (size_t i = 0; i < LSK_ARRAY_SIZE(concluders); i++) {
		lsk_finding_vec findings = { 0 };

		concluders[i](&findings, &location);
		assert_within(percent_sum(&findings, "hot"), hot_percent, 1e-9);
		assert_within(percent_sum(&findings, "warm"), warm_percent, 1e-9);
		assert_within(percent_sum(&findings, NULL), 100 - hot_percent - warm_percent, 1e-9);
		lsk_vec_free(&findings);
	}
	lsk_profile_free(&location.profile);
	lsk_reader_close(&location.reader);
	lsk_fake_free(fake);
}

static void nine_samples_name_no_place(void **state)
{
	places_check(2, 0, 0, 0);
	places_check(9, 9, 0, 0);
	places_check(11, 9, 55, 0);
}

static void ten_samples_name_one(void **state)
{
	places_check(10, 0, 100, 0);
	places_check(30, 10, 75, 25);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nine_samples_name_no_place),
		cmocka_unit_test(ten_samples_name_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
