// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/render.h"

#include <sys/utsname.h>

#include "base/cpuid.h"
#include "base/files/file.h"

static struct lsk_table *checks_tabulate(const struct lsk_selftest *test)
{
	static const char *const outcomes[LSK_OUTCOMES] = { "pass", "FAIL", "skip" };
	struct lsk_table *table = lsk_table_new("checks");

	lsk_table_add_column(table, "result", "Result");
	lsk_table_add_column(table, "name", "Check");
	lsk_table_add_column(table, "cpu", "CPU");
	lsk_table_add_column(table, "detail", "Seen");
	lsk_vec_for_each(result, &test->results) {
		lsk_table_put_text(table, outcomes[result->outcome]);
		lsk_table_put_text(table, result->name);
		lsk_table_put_integer(table, result->cpu);
		lsk_table_put_text(table, result->detail);
	}
	return table;
}

static struct lsk_table *overheads_tabulate(const struct lsk_selftest *test)
{
	struct lsk_table *table = lsk_table_new("overhead");

	lsk_table_add_column(table, "mode", "Polling loop, in ns");
	lsk_table_add_column(table, "p50_ns", "p50");
	lsk_table_add_column(table, "added_p50_ns", "added");
	lsk_table_add_column(table, "p999_ns", "p99.9");
	lsk_table_add_column(table, "added_p999_ns", "added");
	lsk_vec_for_each(overhead, &test->overheads) {
		lsk_table_put_text(table, overhead->mode);
		lsk_table_put_integer(table, overhead->p50_ns);
		lsk_table_put_integer(table, overhead->added_p50_ns);
		lsk_table_put_integer(table, overhead->p999_ns);
		lsk_table_put_integer(table, overhead->added_p999_ns);
	}
	return table;
}

/* Lines for a bug report, as a new array. */
static json_t *machine_describe(const struct lsk_selftest *test)
{
	g_autofree char *microcode =
		lsk_file_read_line("/sys/devices/system/cpu/cpu0/microcode/version");
	g_autofree char *brand = lsk_cpuid_brand(), *software = NULL, *hardware = NULL;
	const char *platform = lsk_cpuid_is_virtual() ? "virtual" : "bare metal";
	struct utsname kernel;
	json_t *lines;

	uname(&kernel);
	software = lsk_format("lowskid " LSK_VERSION ", Linux %s, KPTI %s", kernel.release,
			      test->features & LSK_FEATURE_KPTI ? "on" : "off");
	hardware = lsk_format("%s, microcode %s, %s", brand, microcode ?: "unknown",
			      lsk_cpuid_is_emulated() ? "emulated" : platform);
	lines = json_pack("[o, o]", lsk_json_text(software), lsk_json_text(hardware));
	lsk_vec_for_each(caps, &test->cpus) {
		json_t *line = json_sprintf(
			"CPU %d: %02x-%02x-%x, core %#x, PMU v%u, counters %#x+%#x, PEBS %u, LBR %ux%u",
			caps->cpu, caps->family, caps->model, caps->stepping, caps->core_type,
			caps->pmu_version, caps->general, caps->fixed, caps->pebs_format,
			caps->lbr_format, caps->lbr_depth);

		json_array_append_new(lines, line);
	}
	return lines;
}

void lsk_selftest_print(const struct lsk_selftest *test, enum lsk_output_format format)
{
	struct lsk_table *checks = checks_tabulate(test);
	struct lsk_table *overheads = overheads_tabulate(test);
	json_t *machine = machine_describe(test);
	json_t *line;
	size_t i;

	if (format == LSK_OUTPUT_TEXT) {
		puts("---- lowskid selftest: paste from here into a bug report ----");
		json_array_foreach(machine, i, line)
			puts(json_string_value(line));
		putchar('\n');
	}
	lsk_table_set_field(checks, "machine", machine);
	lsk_table_set_field(checks, "emulated", json_boolean(lsk_cpuid_is_emulated()));
	lsk_table_set_field(checks, "overhead", lsk_table_to_json(overheads));
	if (format == LSK_OUTPUT_CSV && test->wants_overhead)
		lsk_table_print(overheads, format, stdout);
	else
		lsk_table_print(checks, format, stdout);
	if (format == LSK_OUTPUT_TEXT) {
		if (test->overheads.count) {
			putchar('\n');
			lsk_table_print(overheads, format, stdout);
		}
		printf("\n---- %u passed, %u failed, %u skipped ----\n",
		       test->outcomes[LSK_OUTCOME_PASS], test->outcomes[LSK_OUTCOME_FAIL],
		       test->outcomes[LSK_OUTCOME_SKIP]);
	}
	lsk_table_free(overheads);
	lsk_table_free(checks);
}
