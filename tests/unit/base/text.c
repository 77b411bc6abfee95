// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <string.h>

#include "base/cpuset.h"
#include "base/text.h"

static void clean_text_cannot_steer_a_terminal(void **state)
{
	static const char *const cases[][2] = {
		{ "plain<T>", "plain<T>" },
		{ "größe 日本", "größe 日本" },
		{ "a\033[2Jb\n", "a\\x1b[2Jb\\x0a" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xc0\xaf", "\\xc0\\xaf" },
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "cut\xe6\x97", "cut\\xe6\\x97" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		char *clean = lsk_text_clean(cases[i][0]);

		assert_string_equal(clean, cases[i][1]);
		free(clean);
	}
}

static void width_is_in_columns(void **state)
{
	assert_int_equal(lsk_text_width("größe"), 5);
	assert_int_equal(lsk_text_width("日本"), 4);
	assert_int_equal(lsk_text_width("e\u0301"), 1);
	assert_int_equal(lsk_text_fit("a日本", 4), strlen("a日"));
}

static void numbers_are_whole_or_refused(void **state)
{
	static const char *const bad[] = { "", "-1", " 1", "1x", "1.5", "18446744073709551616" };
	uint64_t value;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(bad); i++)
		assert_false(lsk_text_to_u64(bad[i], &value));
	assert_true(lsk_text_to_u64("010", &value) && value == 10);
	assert_true(lsk_text_to_u64("0x10", &value) && value == 16);
	assert_true(lsk_text_to_bytes("4M", &value) && value == 4 << 20);
	assert_false(lsk_text_to_bytes("99999999999999G", &value));
	assert_true(lsk_text_to_ns("1.5us", &value) && value == 1500);
	assert_false(lsk_text_to_ns("50", &value));
	assert_false(lsk_text_to_ns("1e3us", &value));
}

static void cpu_lists_round_trip(void **state)
{
	static const char *const bad[] = { "", "1,", "3-1", "-1", "1-", "8192", "a" };
	struct lsk_cpuset set;
	char *list;

	assert_int_equal(lsk_cpuset_parse(&set, "8191,2,0-1,63-64"), 0);
	assert_int_equal(lsk_cpuset_count(&set), 6);
	list = lsk_cpuset_format(&set);
	assert_string_equal(list, "0-2,63-64,8191");
	free(list);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(bad); i++)
		assert_int_equal(lsk_cpuset_parse(&set, bad[i]), LSK_ERR_USAGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(width_is_in_columns),
		cmocka_unit_test(clean_text_cannot_steer_a_terminal),
		cmocka_unit_test(numbers_are_whole_or_refused),
		cmocka_unit_test(cpu_lists_round_trip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
