// SPDX-License-Identifier: GPL-2.0
/* The reordering of records, and the pool that holds their copies, against plain arrays. */
#include "format/reorder.h"

#include <string.h>

#include "base/containers/pool.h"
#include "support/c/random.h"
#include "support/c/unit.h"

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

/* A pending's event is the first of its records, which last until the next that @begins one. */
struct stretches {
	struct lsk_reorder reorder;
	uint64_t times[STEPS];
	bool is_taken[STEPS];
	bool begins[STEPS + 1];
	unsigned int count;
};

static void stretch_add(struct stretches *all, uint64_t time, bool may_extend)
{
	all->times[all->count] = time;
	all->begins[all->count] = !may_extend || !lsk_reorder_extend(&all->reorder, time);
	if (all->begins[all->count])
		lsk_reorder_add(&all->reorder,
				&(struct lsk_pending){ .time = time, .event = all->count });
	all->begins[++all->count] = true;
}

static void stretch_take(struct stretches *all)
{
	unsigned int first = lsk_reorder_peek(&all->reorder)->event;

	assert_int_equal(lsk_reorder_peek(&all->reorder)->time, all->times[first]);
	for (unsigned int i = 0; i < all->count; i++) {
		bool is_older = all->times[i] < all->times[first] ||
				(all->times[i] == all->times[first] && i < first);

		assert_true(all->is_taken[i] || !is_older);
	}
	assert_false(all->is_taken[first]);
	all->is_taken[first] = true;
	if (all->begins[first + 1])
		lsk_reorder_take(&all->reorder);
	else
		lsk_reorder_shorten(&all->reorder, all->times[first + 1])->event++;
}

static void extended_ones_leave_record_by_record(void **state)
{
	static struct stretches all;
	uint64_t seed = 2, time = 0;
	unsigned int extended = 0;

	while (all.count < STEPS / 5) {
		if (lsk_reorder_count(&all.reorder) && lsk_random_below(&seed, 100) < 45) {
			stretch_take(&all);
			continue;
		}
		time += lsk_random_below(&seed, 3);
		if (!lsk_random_below(&seed, 10))
			time -= lsk_random_below(&seed, LSK_MIN(time, 20) + 1);
		stretch_add(&all, time, lsk_random_below(&seed, 5));
	}
	while (lsk_reorder_count(&all.reorder))
		stretch_take(&all);
	for (unsigned int i = 0; i < all.count; i++) {
		assert_true(all.is_taken[i]);
		extended += !all.begins[i];
	}
	assert_in_range(extended, all.count / 2, all.count - 1);
	lsk_reorder_free(&all.reorder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_leave_oldest_first_and_whole),
		cmocka_unit_test(extended_ones_leave_record_by_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
