// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <string.h>

#include "cli/command.h"

struct request {
	uint8_t small;
	uint8_t neighbour;
	bool flag;
	const char *mode;
	uint64_t limit;
	LSK_VEC(uint32_t) ids;
};

static const struct lsk_option options[] = {
	{ "small", 's', "N", "", LSK_NUMBER(struct request, small, 1, 200) },
	{ "flag", 'f', NULL, "", LSK_FLAG(struct request, flag), .needs = "small ids",
	  .excludes = "mode" },
	{ "mode", 0, "MODE", "", LSK_TEXT(struct request, mode), .flags = LSK_OPTIONAL },
	{ "limit", 0, "N", "", LSK_LIMIT(struct request, limit) },
	{ "ids", 0, "IDS", "", LSK_IDS(struct request, ids) },
	{ 0 },
};

static const struct lsk_subcommand command = {
	.name = "test",
	.groups = { { .options = options } },
	.formats = LSK_FORMATS_TABLE,
	.runs_workload = true,
	LSK_REQUEST(struct request, .neighbour = 7),
};

static void options_fill_their_members_and_no_others(void **state)
{
	g_auto(GStrv) words =
		g_strsplit("test -fs200 --ids 1,2 --ids=3 --format json prog -s", " ", 0);
	struct lsk_cmdline cmdline;
	struct request *request;

	assert_int_equal(lsk_cmdline_parse(&cmdline, &command, g_strv_length(words), words), 0);
	request = cmdline.request;
	assert_true(request->flag && request->small == 200 && request->neighbour == 7);
	assert_int_equal(request->ids.count, 3);
	assert_int_equal(request->ids.items[2], 3);
	assert_int_equal(cmdline.format, LSK_OUTPUT_JSON);
	assert_int_equal(cmdline.nr_arguments, 2);
	assert_string_equal(lsk_cmdline_has(&cmdline, "mode small"), "-s");
	assert_null(lsk_cmdline_has(&cmdline, "mode limit"));
	lsk_vec_free(&request->ids);
	lsk_cmdline_free(&cmdline);
}

static void each_wrong_call_is_refused_with_its_reason(void **state)
{
	static const char *const cases[][2] = {
		{ "test -s201", "-s takes a whole number from 1 to 200, not '201'" },
		{ "test -s1 --small 2", "--small is given as '1' and as '2'; give it once" },
		{ "test -s1 -s1", NULL },
		{ "test -f", "-f goes with --small or --ids" },
		{ "test -f -s1 --mode", "give -f or --mode, not both" },
		{ "test --ids 0", "--ids takes ids from 1" },
		{ "test --format svg", "--format takes text, json or csv, not 'svg'" },
		{ "test --limit 5 --format csv", "--limit is for text" },
		{ "test --limit 5 --format csv --limit 0", NULL },
		{ "test --sma 1", "if you mean --small, write it in full" },
		{ "test --small", "--small needs a value" },
		{ "test -fx", "test has no option '-x'" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		g_auto(GStrv) words = g_strsplit(cases[i][0], " ", 0);
		struct lsk_cmdline cmdline;
		int err = lsk_cmdline_parse(&cmdline, &command, g_strv_length(words), words);

		assert_int_equal(err, cases[i][1] ? LSK_ERR_USAGE : 0);
		if (cases[i][1] && !strstr(lsk_error_message(), cases[i][1]))
			fail_msg("%s: %s", cases[i][0], lsk_error_message());
		lsk_cmdline_free(&cmdline);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_fill_their_members_and_no_others),
		cmocka_unit_test(each_wrong_call_is_refused_with_its_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
