// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "base/number.h"

static void each_locale_gives_the_number_and_what_follows(void **state)
{
	static const struct {
		const char *text;
		char decimal;
		bool grouped;
		double value;
		const char *rest;
	} cases[] = {
		{ "1,234,567.5 us", '.', true, 1234567.5, " us" },
		{ "1.234.567,5", ',', true, 1234567.5, "" },
		{ "12,34,567", '.', true, 1234567, "" },
		{ "-1\u202f234", '.', true, -1234, "" },
		{ "1\u2019234\u2019567", '.', true, 1234567, "" },
		{ "1,5E+3", ',', true, 1500, "" },
		{ "1,23", '.', true, 1, ",23" },
		{ "0,123", '.', true, 0, ",123" },
		{ "1.5", ',', true, 1, ".5" },
		{ "100 200", '.', false, 100, " 200" },
	};
	long double value;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		assert_string_equal(
			lsk_number_read(cases[i].text, cases[i].decimal, cases[i].grouped, &value) ?:
				"none",
			cases[i].rest);
		assert_within((double)value, cases[i].value, 0);
	}
	assert_null(lsk_number_read("nan", '.', true, &value));
	assert_null(lsk_number_read("-.", '.', true, &value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_locale_gives_the_number_and_what_follows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
