// SPDX-License-Identifier: GPL-2.0
/* The reordering of records, and the pool that holds their copies, against plain arrays. */
#include "format/reorder.h"

#include <string.h>

#include "base/containers/pool.h"
#include "support/random.h"
#include "support/unit.h"

#define STEPS 20000

struct copy {
	uint64_t time;
	size_t size;
	uint8_t *bytes; /* Each is the low byte of @size. */
};

struct trial {
	struct lsk_reorder reorder;
	struct lsk_pool pool;
	LSK_VEC(struct copy) waiting; /* In the order of their coming. */
};

static void copy_add(struct trial *trial, uint64_t time, size_t size)
{
	uint8_t *bytes = memset(lsk_pool_take(&trial->pool, size), (uint8_t)size, size);

	lsk_vec_push(&trial->waiting, (struct copy){ time, size, bytes });
	lsk_reorder_add(&trial->reorder, &(struct lsk_pending){ .time = time, .copy = bytes });
}

static void oldest_take(struct trial *trial)
{
	struct copy *oldest = trial->waiting.items;

	lsk_vec_for_each(copy, &trial->waiting)
		oldest = copy->time < oldest->time ? copy : oldest;
	assert_ptr_equal(lsk_reorder_peek(&trial->reorder)->copy, oldest->bytes);
	assert_ptr_equal(lsk_reorder_take(&trial->reorder).copy, oldest->bytes);
	for (size_t i = 0; i < oldest->size; i += 61)
		assert_int_equal(oldest->bytes[i], (uint8_t)oldest->size);
	lsk_pool_give(&trial->pool, oldest->bytes);

	trial->waiting.count--;
	memmove(oldest, oldest + 1,
		(trial->waiting.items + trial->waiting.count - oldest) * sizeof(*oldest));
}

static void records_leave_oldest_first_and_whole(void **state)
{
	struct trial trial = { 0 };
	uint64_t seed = 1, time = 0;

	for (int step = 0; step < STEPS; step++) {
		if (trial.waiting.count && lsk_random_below(&seed, 100) < 48) {
			oldest_take(&trial);
			continue;
		}
		time += lsk_random_below(&seed, 3);
		if (!lsk_random_below(&seed, 10))
			time -= lsk_random_below(&seed, LSK_MIN(time, 20) + 1);
		copy_add(&trial, time,
			 1 + lsk_random_below(&seed, step % 50 ? 999 : LSK_POOL_ITEM_MAX));
	}
	while (trial.waiting.count)
		oldest_take(&trial);
	assert_null(lsk_reorder_peek(&trial.reorder));
	lsk_reorder_free(&trial.reorder);
	lsk_pool_free(&trial.pool);
	lsk_vec_free(&trial.waiting);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_leave_oldest_first_and_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
