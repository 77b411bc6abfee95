// SPDX-License-Identifier: GPL-2.0
/* A vendor's list in a recording's plan, which the command line can show only with a PMU. */
#include "support/c/unit.h"

#include <unistd.h>

#include "base/files/file.h"
#include "capture/module/plan.h"

static void a_recording_samples_an_event_of_the_list(void **state)
{
	static const char list[] = "[{\"EventName\": \"NEW.ONE\", \"EventCode\": \"0x77\"}]";
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp(NULL, &path, NULL);
	struct lsk_machine machine = { .tsc_khz = 3000000 };
	struct lsk_request request = { .period = 1009, .perfmon = path };
	struct lsk_plan plan;
	struct lsk_cores cores;
	int err;

	assert_int_equal(lsk_file_write_all(fd, list, sizeof(list) - 1), 0);
	close(fd);
	assert_int_equal(lsk_cores_of_name(&cores, "spr"), 0);
	lsk_vec_push(&machine.cpus, cores.kinds[0].caps);
	lsk_vec_push(&request.events, "new.one:pp");
	err = lsk_plan_make(&plan, &request, &machine);
	unlink(path);
	assert_int_equal(err, 0);
	assert_int_equal(plan.config.counters.items[0].config, 0x77);

	lsk_plan_free(&plan);
	lsk_vec_free(&request.events);
	lsk_vec_free(&machine.cpus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_samples_an_event_of_the_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
