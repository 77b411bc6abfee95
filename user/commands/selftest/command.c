// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "base/files/file.h"
#include "base/text.h"
#include "capture/driver.h"
#include "cli/command.h"
#include "cli/options.h"
#include "commands/selftest/known.h"
#include "commands/selftest/overhead.h"
#include "render/table.h"

static const char help[] =
	"Usage: lowskid selftest [OPTION]... [CHECK]...\n"
	"Prove this machine with known answers, least risky facility first, in under a minute.\n"
	"Each check is announced on standard error before it starts. Names choose some of them;\n"
	"\"overhead\" is what each capture mode adds to a polling loop.\n"
	"\n"
	"  -C, --cpu N           test on this CPU, not on the last of each kind of core\n"
	"      --format FORMAT   text, json or csv\n"
	"      --loop ROUNDS     only run the known loop, for another tool to measure\n"
	"\n"
	"Examples:\n"
	"  lowskid selftest\n"
	"  lowskid selftest -C 3 precise overhead\n";

static const char *const outcome_names[] = { "pass", "FAIL", "skip" };

struct selftest {
	enum lsk_table_format format;
	bool has_format;
	int cpu;
	char **names;
	int nr_names;
	uint64_t loop_rounds; /* If it is only to run the known loop, for perf to count. */

	LSK_VEC(struct lsk_cpu_caps) cpus;
	uint32_t tsc_khz;
	uint32_t features;
	struct lsk_table *checks;
	lsk_overhead_vec overheads;
	unsigned int outcomes[LSK_ARRAY_SIZE(outcome_names)];
};

/* If a check takes the machine down, its name must already be on the screen or the disk. */
static void announce(const char *what)
{
	lsk_note("next: %s", what);
	fsync(STDERR_FILENO);
}

static bool name_is_chosen(const struct selftest *test, const char *name)
{
	for (int i = 0; i < test->nr_names; i++) {
		if (strcmp(test->names[i], name) == 0)
			return true;
	}
	return !test->nr_names;
}

/* CSV is one table, which is that of the checks unless the overhead is named. */
static bool overhead_is_wanted(const struct selftest *test)
{
	return name_is_chosen(test, "overhead") &&
	       (test->nr_names || test->format != LSK_TABLE_CSV);
}

static int names_check(const struct selftest *test)
{
	for (int i = 0; i < test->nr_names; i++) {
		bool known = strcmp(test->names[i], "overhead") == 0;

		for (size_t j = 0; j < lsk_nr_selftests; j++)
			known |= strcmp(test->names[i], lsk_selftests[j].name) == 0;
		if (!known)
			return lsk_fail(
				LSK_ERR_USAGE,
				"there is no check '%s'; 'lowskid selftest --help' lists them",
				test->names[i]);
	}
	if (test->format == LSK_TABLE_CSV && test->nr_names > 1 && name_is_chosen(test, "overhead"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"CSV has the checks or the overhead, not both; name overhead alone, or use --format json");
	return 0;
}

static int machine_read(struct selftest *test)
{
	struct lsk_driver *driver = lsk_driver_open();
	const struct lsk_machine *machine;

	if (!driver)
		return LSK_ERR_SYSTEM;
	machine = driver->machine;
	test->tsc_khz = machine->tsc_khz;
	test->features = machine->features;
	for (size_t i = machine->cpus.count; i--;) {
		const struct lsk_cpu_caps *caps = &machine->cpus.items[i];
		bool wanted = test->cpu < 0 || caps->cpu == test->cpu;

		lsk_vec_for_each(chosen, &test->cpus)
			wanted &= chosen->core_type != caps->core_type;
		if (wanted)
			lsk_vec_push(&test->cpus, *caps);
	}
	lsk_driver_close(driver);
	if (!test->cpus.count)
		return lsk_fail(LSK_ERR_USAGE, "CPU %d is not on line; see lscpu", test->cpu);
	return 0;
}

static void check_run(struct selftest *test, const struct lsk_selftest *check,
		      const struct lsk_cpu_caps *caps)
{
	const char *lack = lsk_facility_lack(caps, check->needs);
	enum lsk_outcome outcome = LSK_OUTCOME_SKIP;
	char *detail = NULL;

	if (!lack) {
		char *what = lsk_format("%s on CPU %d: %s", check->name, caps->cpu, check->summary);

		announce(what);
		free(what);
		outcome = check->run(caps, &detail);
	}
	test->outcomes[outcome]++;
	lsk_table_put_text(test->checks, outcome_names[outcome]);
	lsk_table_put_text(test->checks, check->name);
	lsk_table_put_integer(test->checks, caps->cpu);
	lsk_table_put_text(test->checks, lack ?: detail);
	free(detail);
}

static void checks_run(struct selftest *test)
{
	test->checks = lsk_table_new("checks");
	lsk_table_add_column(test->checks, "result", "Result");
	lsk_table_add_column(test->checks, "name", "Check");
	lsk_table_add_column(test->checks, "cpu", "CPU");
	lsk_table_add_column(test->checks, "detail", "Seen");
	for (size_t i = 0; i < lsk_nr_selftests; i++) {
		lsk_vec_for_each(caps, &test->cpus) {
			if (name_is_chosen(test, lsk_selftests[i].name))
				check_run(test, &lsk_selftests[i], caps);
		}
	}
}

static struct lsk_table *overheads_tabulate(const struct selftest *test)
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
static json_t *machine_describe(const struct selftest *test)
{
	char *microcode = lsk_file_read_line("/sys/devices/system/cpu/cpu0/microcode/version");
	char *brand = lsk_cpuid_brand();
	json_t *lines = json_array();
	struct utsname kernel;
	char *line;

	uname(&kernel);
	line = lsk_format("lowskid " LSK_VERSION ", Linux %s, KPTI %s", kernel.release,
			  test->features & LSK_FEATURE_KPTI ? "on" : "off");
	json_array_append_new(lines, lsk_json_text(line));
	free(line);
	line = lsk_format("%s, microcode %s, %s", brand, microcode ?: "unknown",
			  lsk_cpuid_is_emulated() ? "emulated" :
			  lsk_cpuid_is_virtual()  ? "virtual" :
						    "bare metal");
	json_array_append_new(lines, lsk_json_text(line));
	free(line);
	lsk_vec_for_each(caps, &test->cpus)
		json_array_append_new(
			lines,
			json_sprintf(
				"CPU %d: %02x-%02x-%x, core %#x, PMU v%u, counters %#x+%#x, PEBS %u, LBR %ux%u",
				caps->cpu, caps->family, caps->model, caps->stepping,
				caps->core_type, caps->pmu_version, caps->general, caps->fixed,
				caps->pebs_format, caps->lbr_format, caps->lbr_depth));
	free(brand);
	free(microcode);
	return lines;
}

static void results_print(const struct selftest *test)
{
	struct lsk_table *overheads = overheads_tabulate(test);
	json_t *machine = machine_describe(test);
	json_t *line;
	size_t i;

	if (test->format == LSK_TABLE_TEXT) {
		puts("---- lowskid selftest: paste from here into a bug report ----");
		json_array_foreach(machine, i, line)
			puts(json_string_value(line));
		putchar('\n');
	}
	lsk_table_set_field(test->checks, "machine", machine);
	lsk_table_set_field(test->checks, "emulated", json_boolean(lsk_cpuid_is_emulated()));
	lsk_table_set_field(test->checks, "overhead", lsk_table_to_json(overheads));
	if (test->format == LSK_TABLE_CSV && overhead_is_wanted(test))
		lsk_table_print(overheads, test->format, stdout);
	else
		lsk_table_print(test->checks, test->format, stdout);
	if (test->format == LSK_TABLE_TEXT) {
		if (test->overheads.count) {
			putchar('\n');
			lsk_table_print(overheads, test->format, stdout);
		}
		printf("\n---- %u passed, %u failed, %u skipped ----\n",
		       test->outcomes[LSK_OUTCOME_PASS], test->outcomes[LSK_OUTCOME_FAIL],
		       test->outcomes[LSK_OUTCOME_SKIP]);
	}
	lsk_table_free(overheads);
}

static int selftest_run(struct selftest *test)
{
	int err = names_check(test) ?: machine_read(test);

	if (err)
		return err;
	checks_run(test);
	/* The cost of a mode that gives wrong answers would mean nothing. */
	if (!test->outcomes[LSK_OUTCOME_FAIL] && overhead_is_wanted(test))
		err = lsk_overhead_measure(&test->overheads, test->cpus.items, test->tsc_khz,
					   announce);
	results_print(test);
	lsk_table_free(test->checks);
	return err ?: test->outcomes[LSK_OUTCOME_FAIL] > 0;
}

static int loop_run(struct selftest *test)
{
	struct lsk_cpuset cpus = { 0 };

	if (test->has_format || test->nr_names)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--loop runs no check and prints nothing; leave out --format and the names");
	if (test->cpu >= 0) {
		int err;

		lsk_cpuset_add(&cpus, test->cpu);
		err = lsk_cpuset_set_affinity(&cpus, 0);
		if (err)
			return err;
	}
	lsk_known_loop(test->loop_rounds, &test->loop_rounds);
	return 0;
}

static void checks_print(void)
{
	puts("\nChecks:");
	for (size_t i = 0; i < lsk_nr_selftests; i++)
		printf("  %-21s %s\n", lsk_selftests[i].name, lsk_selftests[i].summary);
}

static int option_take(void *context, int option)
{
	struct selftest *test = context;
	uint64_t number = 0;
	int err;

	switch (option) {
	case 'C':
		err = lsk_option_number("-C", optarg, 0, LSK_MAX_CPUS - 1, &number);
		test->cpu = number;
		return err;
	case 'f':
		test->has_format = true;
		return lsk_table_format_parse(optarg, &test->format);
	case 'l':
		return lsk_option_number("--loop", optarg, 1, UINT64_MAX, &test->loop_rounds);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

int lsk_cmd_selftest(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'C' },
		{ "format", required_argument, NULL, 'f' },
		{ "loop", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { help, ":C:h", options, option_take };
	struct selftest test = { .cpu = -1 };
	int err = lsk_options_parse(&syntax, &test, argc, argv);

	if (err == LSK_HELP_GIVEN)
		checks_print();
	if (err)
		return LSK_MIN(err, 0);

	test.names = argv + optind;
	test.nr_names = argc - optind;
	if (test.loop_rounds)
		return loop_run(&test);
	err = selftest_run(&test);
	lsk_vec_free(&test.cpus);
	lsk_vec_free(&test.overheads);
	return err;
}
