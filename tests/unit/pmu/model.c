// SPDX-License-Identifier: GPL-2.0
/* What the model files say of a CPU that is known only by its numbers. */
#include "support/c/unit.h"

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
		{ 6, 0xdd, true, LSK_SOURCE_CRESTMONT },
		{ 0x13, 0x01, false, LSK_SOURCE_PANTHER_COVE },
		{ 0x12, 0x03, true, LSK_SOURCE_ARCTIC_WOLF },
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

static void a_cpu_gets_the_model_of_its_vendor_and_numbers(void **state)
{
	static const struct {
		uint32_t vendor, family, model, core_type;
		const char *name;
	} cases[] = {
		{ LSK_VENDOR_INTEL, 6, 0xcc, 0x40000004, "ptl-p" },
		{ LSK_VENDOR_INTEL, 6, 0xd5, 0x20000004, "ptl-e" },
		{ LSK_VENDOR_INTEL, 6, 0xdd, 0, "cwf" },
		{ LSK_VENDOR_INTEL, 0x13, 0x01, 0, "dmr" },
		{ LSK_VENDOR_INTEL, 0x12, 0x01, 0x20000005, "nvl-e" },
		{ LSK_VENDOR_INTEL, 0x1a, 0x50, 0, "arch" },
		{ LSK_VENDOR_AMD, 0x1a, 0xd7, 0, "zen5" },
		{ LSK_VENDOR_AMD, 0x1a, 0xd8, 0, "zen6" },
		{ LSK_VENDOR_AMD, 0x1a, 0x50, 0, "zen6" },
		/* A similar CPU has no events of its own. */
		{ LSK_VENDOR_AMD, 0x1a, 0xf0, 0, "zen" },
		/* Llano has the numbers of Nova Lake. */
		{ LSK_VENDOR_AMD, 0x12, 0x01, 0, "none" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		const struct lsk_model *model = lsk_model_of_cpu(&(struct lsk_cpu_caps){
			.vendor = cases[i].vendor,
			.family = cases[i].family,
			.model = cases[i].model,
			.core_type = cases[i].core_type,
		});

		assert_string_equal(model ? model->name : "none", cases[i].name);
	}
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
		cmocka_unit_test(a_cpu_gets_the_model_of_its_vendor_and_numbers),
		cmocka_unit_test(quirks_hold_for_their_cpus_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
