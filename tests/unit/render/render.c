// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <math.h>
#include <string.h>

#include "render/flame.h"
#include "render/table.h"

static void table_check(enum lsk_output_format format, const char *expected)
{
	struct lsk_table *table = lsk_table_new("rows");
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	lsk_table_add_column(table, "name", "Name");
	lsk_table_add_column(table, "count", "Count");
	lsk_table_add_column(table, "ip", NULL);
	lsk_table_add_column(table, NULL, "Time");
	lsk_table_put_text(table, "é");
	lsk_table_put_count(table, 1234567);
	lsk_table_put_address(table, UINT64_MAX);
	lsk_table_put_ns(table, 999.6);
	lsk_table_put_text(table, " -1\n");
	lsk_table_put_integer(table, -1);
	lsk_table_put_none(table);
	lsk_table_put_percent(table, NAN);
	lsk_table_set_field(table, "total", lsk_json_count(2));

	lsk_table_print(table, format, out);
	fclose(out);
	assert_string_equal(text, expected);
	lsk_table_free(table);
	free(text);
}

static void a_table_has_three_formats(void **state)
{
	table_check(LSK_OUTPUT_TEXT, "Name         Count     Time\n"
				     "é        1,234,567  1.00 us\n"
				     " -1\\x0a         -1        -\n");
	table_check(LSK_OUTPUT_CSV, "name,count,ip\n"
				    "é,1234567,0xffffffffffffffff\n"
				    "\"' -1\\x0a\",-1,\n");
	table_check(LSK_OUTPUT_JSON,
		    "{\n  \"total\": 2,\n  \"rows\": [\n"
		    "    {\"name\": \"é\", \"count\": 1234567, \"ip\": \"0xffffffffffffffff\"},\n"
		    "    {\"name\": \" -1\\\\x0a\", \"count\": -1, \"ip\": null}\n  ]\n}\n");
}

static void a_differential_graph_compares_shares(void **state)
{
	const struct lsk_flame_frame grew[] = { { .name = "main" }, { .name = "grew" } };
	const struct lsk_flame_frame fell[] = { { .name = "main" }, { .name = "fell" } };
	struct lsk_flame *flame = lsk_flame_new();
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	lsk_flame_add(flame, grew, 2, 3, 0);
	lsk_flame_add(flame, fell, 2, 1, 500);
	lsk_flame_add(flame, grew, 2, 0, 500);
	lsk_flame_print_folded(flame, true, out);
	fflush(out);
	assert_string_equal(text, "main;fell 500 1\nmain;grew 500 3\n");

	lsk_flame_print_svg(flame, &(struct lsk_flame_style){ .baseline = "before" }, out);
	fclose(out);
	assert_non_null(strstr(text, "grew (3 samples, 75.00%; +25.00 points against before)"));
	assert_memory_equal(strstr(strstr(text, "<title>grew"), "fill="), "fill=\"#f06464", 13);
	assert_memory_equal(strstr(strstr(text, "<title>fell"), "fill="), "fill=\"#6464f0", 13);
	lsk_flame_free(flame);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_has_three_formats),
		cmocka_unit_test(a_differential_graph_compares_shares),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
