// SPDX-License-Identifier: GPL-2.0
/* Trees in the form of Linux's Documentation/ABI/testing/sysfs-bus-event_source-devices-*. */
#include "support/c/unit.h"

#include <ftw.h>
#include <string.h>

#include "capture/count/uncore.h"

static char *root;

static void file_make(const char *name, const char *text)
{
	g_autofree char *path = lsk_format("%s/%s", root, name);
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *line = lsk_format("%s\n", text);

	assert_int_equal(g_mkdir_with_parents(directory, 0700), 0);
	assert_true(g_file_set_contents(path, line, -1, NULL));
}

static void controller_make(const char *pmu, const char *type)
{
	const char *const files[][2] = {
		{ "type", type },
		{ "cpumask", "0,28" },
		{ "format/event", "config:0-7" },
		{ "format/umask", "config:8-15,32-35" },
		{ "format/edge", "config:18" },
		{ "format/filter", "config1:4-7" },
		{ "events/cas_count_read", "event=0x04,umask=0x0f" },
		{ "events/cas_count_read.scale", "6.103515625e-5" },
		{ "events/cas_count_read.unit", "MiB" },
		{ "events/open", "event=0x01,filter=?" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(files); i++) {
		g_autofree char *name = lsk_format("%s/%s", pmu, files[i][0]);

		file_make(name, files[i][1]);
	}
}

static int tree_make(void **state)
{
	root = g_dir_make_tmp(NULL, NULL);
	controller_make("uncore_imc_0", "20");
	controller_make("uncore_imc_11", "21");
	file_make("uncore_imc_free_running_0/type", "30");
	file_make("uncore_imc_free_running_0/format/event", "config:0-7");
	file_make("uncore_imc_free_running_0/events/data_read", "event=0xff");
	return 0;
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int tree_remove(void **state)
{
	int err = nftw(root, entry_remove, 8, FTW_DEPTH | FTW_PHYS);

	g_free(root);
	return err;
}

static void a_name_stands_for_each_controller_on_each_socket(void **state)
{
	struct lsk_uncore uncore = { 0 };
	const struct lsk_sysfs_event *event;
	unsigned int sum = 0;

	lsk_uncore_add_memory(&uncore, root);
	lsk_uncore_add_energy_and_frequency(&uncore, root);
	assert_int_equal(uncore.events.count, 1);
	event = &lsk_uncore_find(&uncore, LSK_UNCORE_READ)->source;
	assert_int_equal(event->counters.count, 4);
	assert_string_equal(event->unit, "MiB");
	lsk_vec_for_each(counter, &event->counters) {
		assert_int_equal(counter->configs[0], 0x0f04);
		assert_true(counter->scale * (1 << 20) == 64);
		sum += counter->type * counter->cpu;
	}
	assert_int_equal(sum, (20 + 21) * 28);
	lsk_uncore_free(&uncore);
}

static void fields_go_to_their_bits(void **state)
{
	struct lsk_sysfs_event event = { 0 };

	assert_int_equal(lsk_sysfs_event_add(&event, root,
					     "uncore_imc_0/event=2,umask=0xabc,edge,filter=9/"),
			 0);
	assert_int_equal(event.counters.count, 2);
	assert_int_equal(event.counters.items[0].configs[0], 0xa0004bc02);
	assert_int_equal(event.counters.items[0].configs[1], 0x90);
	assert_null(event.unit);
	assert_int_equal(lsk_sysfs_event_add(&event, root, "uncore_imc_1*/cas_count_read,umask=3/"),
			 0);
	assert_int_equal(event.counters.items[2].configs[0], 0x0304);
	assert_int_equal(lsk_sysfs_event_add(&event, root, "uncore_imc_0/open,filter=1/"), 0);
	assert_int_equal(event.counters.items[4].configs[1], 0x10);
	lsk_sysfs_event_free(&event);
}

static void what_will_not_do_is_refused_with_the_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "power/energy-pkg/", "there is no PMU 'power'" },
		{ "uncore_imc/nonesuch/", "has no event or field 'nonesuch'" },
		{ "uncore_imc/event=0x100/", "does not fit" },
		{ "uncore_imc/open/", "'filter=?' does not fit" },
		{ "uncore_imc/cas_count_read/u", "takes no modifier" },
		{ "uncore_imc//", "is missing" },
		{ "uncore_imc/,/", "has no event or field ''" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		struct lsk_uncore uncore = { 0 };

		assert_true(lsk_uncore_add(&uncore, root, cases[i][0]) < 0);
		assert_non_null(strstr(lsk_error_message(), cases[i][1]));
		assert_int_equal(uncore.events.count, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_stands_for_each_controller_on_each_socket),
		cmocka_unit_test(fields_go_to_their_bits),
		cmocka_unit_test(what_will_not_do_is_refused_with_the_cause),
	};

	return cmocka_run_group_tests(tests, tree_make, tree_remove);
}
