// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/render.h"

#include <sys/utsname.h>

#include "base/cpuid.h"
#include "base/files/file.h"

static const char *const outcome_names[LSK_OUTCOMES] = { "pass", "FAIL", "skip" };

static void run_put(struct lsk_table *table, const struct lsk_check_result *result,
		    const struct lsk_check_run *run)
{
	const struct lsk_check_run *peer = &result->peer;

	lsk_table_put_text(table, outcome_names[run->outcome]);
	lsk_table_put_text(table, result->name);
	lsk_table_put_integer(table, result->cpu);
	lsk_table_put_text(table, run->driver);
	lsk_table_put_text(table, run->detail);
	lsk_table_put_text(table, run->driver);
	lsk_table_put_text(table, peer->driver ? outcome_names[peer->outcome] : NULL);
	lsk_table_put_text(table, peer->detail);
	lsk_table_put_text(table, lsk_check_compare(result));
}

/* In text, Linux's driver has a row of its own under the module's. */
static struct lsk_table *checks_tabulate(const struct lsk_selftest *test, bool is_text)
{
	struct lsk_table *table = lsk_table_new("checks");

	lsk_table_add_column(table, "result", "Result");
	lsk_table_add_column(table, "name", "Check");
	lsk_table_add_column(table, "cpu", "CPU");
	lsk_table_add_column(table, NULL, "Driver");
	lsk_table_add_column(table, "detail", "Seen");
	lsk_table_add_column(table, "driver", NULL);
	lsk_table_add_column(table, "perf_result", NULL);
	lsk_table_add_column(table, "perf_detail", NULL);
	lsk_table_add_column(table, "comparison", NULL);
	lsk_vec_for_each(result, &test->results) {
		run_put(table, result, &result->own);
		if (is_text && result->peer.driver)
			run_put(table, result, &result->peer);
	}
	return table;
}

static void comparisons_print(const struct lsk_selftest *test)
{
	unsigned int compared = 0, agreed = 0;

	lsk_vec_for_each(result, &test->results) {
		const char *comparison = lsk_check_compare(result);

		if (!comparison)
			continue;
		if (!compared++)
			putchar('\n');
		if (result->own.outcome == LSK_OUTCOME_PASS &&
		    result->peer.outcome == LSK_OUTCOME_PASS)
			agreed++;
		else
			printf("%s on CPU %d: %s\n", result->name, result->cpu, comparison);
	}
	if (compared)
		printf("The module and Linux's own driver both pass %u of the %u checks that both ran.\n",
		       agreed, compared);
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
	const char *kpti = "";
	struct utsname kernel;
	json_t *lines;

	uname(&kernel);
	/* Only the module knows. */
	if (test->subjects.items[0].driver == LSK_DRIVER_MODULE)
		kpti = test->features & LSK_FEATURE_KPTI ? ", KPTI on" : ", KPTI off";
	software = lsk_format("lowskid " LSK_VERSION ", Linux %s%s", kernel.release, kpti);
	hardware = lsk_format("%s, microcode %s, %s", brand, microcode ?: "unknown",
			      lsk_cpuid_is_emulated() ? "emulated" : platform);
	lines = json_pack("[o, o]", lsk_json_text(software), lsk_json_text(hardware));
	lsk_vec_for_each(subject, &test->subjects) {
		const struct lsk_cpu_caps *caps = &subject->caps;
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
	struct lsk_table *checks = checks_tabulate(test, format == LSK_OUTPUT_TEXT);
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
		comparisons_print(test);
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
