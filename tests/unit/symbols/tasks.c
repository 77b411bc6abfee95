// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "support/c/capture.h"
#include "support/c/random.h"
#include "symbols/tasks.h"

#define PAGES	  64
#define PROCESSES 4

/* Against a table with an entry for each page. */
static void mappings_follow_mmap_fork_and_exec(void **state)
{
	uint64_t offsets[PROCESSES][PAGES] = { 0 }, seed = 1;
	struct lsk_tasks tasks = { 0 };
	struct lsk_objects objects;

	lsk_objects_init(&objects, NULL, "");
	for (uint64_t step = 1; step < 5000; step++) {
		struct lsk_event event = { .pid = lsk_random_below(&seed, PROCESSES) };
		uint64_t choice = lsk_random_below(&seed, 30), *own = offsets[event.pid];

		if (choice == 0) {
			event.type = LSK_EVENT_COMM;
			event.comm.name = "new";
			event.comm.exec = true;
			memset(own, 0, sizeof(offsets[0]));
		} else if (choice < 4) {
			event.type = LSK_EVENT_FORK;
			event.fork.parent_pid = lsk_random_below(&seed, PROCESSES);
			memmove(own, offsets[event.fork.parent_pid], sizeof(offsets[0]));
		} else {
			event.type = LSK_EVENT_MMAP;
			event.mmap.start = lsk_random_below(&seed, PAGES - 12);
			event.mmap.size = lsk_random_below(&seed, 12);
			event.mmap.offset = step * PAGES;
			event.mmap.path = "/file";
			event.mmap.build_id = (const uint8_t *)"";
			for (size_t i = 0; i < event.mmap.size; i++)
				own[event.mmap.start + i] = event.mmap.offset + i;
		}
		lsk_tasks_feed(&tasks, &objects, &event);

		for (size_t i = 0; i < PROCESSES * PAGES; i++) {
			const struct lsk_mapping *mapping =
				lsk_space_find(lsk_tasks_space(&tasks, i / PAGES), i % PAGES);

			assert_int_equal(mapping ? i % PAGES - mapping->start + mapping->offset : 0,
					 offsets[i / PAGES][i % PAGES]);
		}
	}
	lsk_tasks_clear(&tasks);
	lsk_objects_free(&objects);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mappings_follow_mmap_fork_and_exec),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
