// SPDX-License-Identifier: GPL-2.0
#include "commands/doctor/render.h"

#include "base/memory.h"
#include "render/prose.h"

#define DETAIL_COLUMN 22

static const char *check_field(const json_t *check, const char *name)
{
	return json_string_value(json_object_get(check, name));
}

static void checks_print_text(const json_t *checks, FILE *out)
{
	json_int_t last_cpu = -1;
	const json_t *check;
	size_t i;

	json_array_foreach(checks, i, check) {
		const json_t *cpu = json_object_get(check, "cpu");

		if (cpu && json_integer_value(cpu) != last_cpu) {
			last_cpu = json_integer_value(cpu);
			fprintf(out, "%sCPU %lld\n", i ? "\n" : "", last_cpu);
		}
		fprintf(out, "%-8s %-12s ", check_field(check, "status"),
			check_field(check, "name"));
		lsk_prose_print(out, DETAIL_COLUMN, check_field(check, "detail"));
		if (check_field(check, "fix")) {
			fprintf(out, "%*sfix: ", DETAIL_COLUMN, "");
			lsk_prose_print(out, DETAIL_COLUMN + 5, check_field(check, "fix"));
		}
	}
}

void lsk_checks_print(const json_t *checks, enum lsk_output_format format, FILE *out)
{
	static const char *const columns[] = { "name", "status", "detail", "fix" };
	struct lsk_table *table;
	const json_t *check;
	size_t i;

	if (format == LSK_OUTPUT_TEXT) {
		checks_print_text(checks, out);
		return;
	}

	table = lsk_table_new("checks");
	lsk_table_add_column(table, "cpu", NULL);
	for (i = 0; i < LSK_ARRAY_SIZE(columns); i++)
		lsk_table_add_column(table, columns[i], NULL);
	json_array_foreach(checks, i, check) {
		const json_t *cpu = json_object_get(check, "cpu");

		if (cpu)
			lsk_table_put_integer(table, json_integer_value(cpu));
		else
			lsk_table_put_none(table);
		for (size_t column = 0; column < LSK_ARRAY_SIZE(columns); column++)
			lsk_table_put_text(table, check_field(check, columns[column]));
	}
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}
