// SPDX-License-Identifier: GPL-2.0
/* What the model files say of a CPU that is known only by its numbers. */
#include "support/unit.h"

#include "pmu/model.h"

static void each_core_has_its_data_source_format(void **state)
{
	static const struct {
		uint32_t family, model;
		bool is_atom;
		enum lsk_data_source source;
	} cases[] = {
		{ 6, 0x4f, false, LSK_SOURCE_HASWELL },
		{ 6, 0x8c, false, LSK_SOURCE_SKYLAKE },
		{ 6, 0x55, false, LSK_SOURCE_SKYLAKE_SERVER },
		{ 6, 0x97, false, LSK_SOURCE_SKYLAKE },
		{ 6, 0x97, true, LSK_SOURCE_GRACEMONT },
		{ 6, 0xc5, true, LSK_SOURCE_CRESTMONT },
		{ 6, 0xcc, false, LSK_SOURCE_LION_COVE },
		{ 6, 0x2a, false, LSK_SOURCE_UNKNOWN },
		{ 0x17, 0x01, false, LSK_SOURCE_ZEN2 },
		{ 0x19, 0x21, false, LSK_SOURCE_ZEN3 },
		{ 0x19, 0x11, false, LSK_SOURCE_ZEN4 },
		{ 0x1b, 0x01, false, LSK_SOURCE_UNKNOWN },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++)
		assert_int_equal(
			lsk_cpu_data_source(cases[i].family, cases[i].model, cases[i].is_atom),
			cases[i].source);
}

static void a_similar_cpu_gets_only_the_architectural_events(void **state)
{
	const struct lsk_cpu_caps caps = { .vendor = LSK_VENDOR_INTEL, .family = 6, .model = 0xcc };

	assert_string_equal(lsk_model_of_cpu(&caps)->name, "arch");
}

static void quirks_hold_for_their_cpus_alone(void **state)
{
	assert_true(lsk_cpu_has_quirk(0x19, 0x01, LSK_QUIRK_IBS_ERRATUM_1293));
	assert_false(lsk_cpu_has_quirk(0x19, 0x21, LSK_QUIRK_IBS_ERRATUM_1293));
	assert_true(lsk_cpu_has_adaptive_pebs(6, 0x6a));
	assert_true(lsk_cpu_has_adaptive_pebs(0x13, 0x01));
	assert_false(lsk_cpu_has_adaptive_pebs(6, 0x9e));
	assert_false(lsk_cpu_has_adaptive_pebs(6, 0x7a));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_core_has_its_data_source_format),
		cmocka_unit_test(a_similar_cpu_gets_only_the_architectural_events),
		cmocka_unit_test(quirks_hold_for_their_cpus_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
