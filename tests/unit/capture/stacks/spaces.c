// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <unistd.h>

#include "capture/stacks/spaces.h"

/* No process has an id above the kernel's limit. */
#define DEAD 5000000

static struct lsk_spaces spaces;

static int setup(void **state)
{
	lsk_spaces_init(&spaces, NULL);
	return 0;
}

static int teardown(void **state)
{
	lsk_spaces_free(&spaces);
	return 0;
}

static void map(uint64_t time, uint32_t pid, uint64_t offset)
{
	struct lsk_event event = { .type = LSK_EVENT_MMAP, .time = time, .pid = pid, .tid = pid };

	event.mmap.start = event.mmap.size = 4096;
	event.mmap.offset = offset;
	event.mmap.path = "/file";
	event.mmap.build_id = (const uint8_t *)"";
	lsk_spaces_feed(&spaces, &event);
}

static void end(uint64_t time, uint32_t pid)
{
	lsk_spaces_feed(&spaces,
			&(struct lsk_event){
				.type = LSK_EVENT_EXIT, .time = time, .pid = pid, .tid = pid });
}

/* 0 if nothing is known to be mapped. */
static uint64_t offset_at(uint64_t time, uint32_t pid)
{
	const struct lsk_mapping *mapping =
		lsk_space_find(lsk_spaces_find(&spaces, pid, time), 4096);

	return mapping ? mapping->offset : 0;
}

static void a_sample_gets_the_mappings_of_its_time(void **state)
{
	map(10, DEAD, 1);
	map(20, DEAD, 2);
	map(30, DEAD, 3);
	assert_int_equal(offset_at(15, DEAD), 1);
	assert_int_equal(offset_at(25, DEAD), 2);
	assert_int_equal(offset_at(35, DEAD), 3);

	lsk_spaces_forget(&spaces, 22);
	assert_int_equal(offset_at(15, DEAD), 0);
	assert_int_equal(offset_at(25, DEAD), 2);
}

static void processes_that_have_ended_take_no_memory(void **state)
{
	for (uint32_t i = 1; i <= 1000; i++) {
		map(i, DEAD + i, 1);
		map(i, DEAD + i, 2);
		end(i, DEAD + i);
	}
	lsk_spaces_forget(&spaces, 999);
	assert_int_equal(spaces.gone.count, 999);
	assert_int_equal(spaces.tasks.spaces.count, 1);
	assert_int_equal(spaces.changed.count, 1);
	assert_int_equal(spaces.replaced.count, 1);
	assert_int_equal(offset_at(1000, DEAD + 1000), 2);
}

static void one_that_lives_on_or_has_a_reused_id_is_kept(void **state)
{
	map(10, getpid(), 1);
	map(10, DEAD, 2);
	end(20, getpid());
	end(20, DEAD);
	map(40, DEAD, 3);
	lsk_spaces_forget(&spaces, 30);
	assert_int_equal(offset_at(50, getpid()), 1);
	assert_int_equal(offset_at(50, DEAD), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_sample_gets_the_mappings_of_its_time, setup,
						teardown),
		cmocka_unit_test_setup_teardown(processes_that_have_ended_take_no_memory, setup,
						teardown),
		cmocka_unit_test_setup_teardown(one_that_lives_on_or_has_a_reused_id_is_kept, setup,
						teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
