// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "base/containers/heap.h"
#include "base/containers/intern.h"
#include "base/containers/map.h"
#include "base/containers/search.h"

static void map_agrees_with_an_array(void **state)
{
	enum {
		KEYS = 300
	};
	uint64_t expected[KEYS] = { 0 };
	struct lsk_map map = { 0 };
	unsigned int seed = 1;

	for (uint64_t step = 1; step < 20000; step++) {
		uint64_t key = rand_r(&seed) % KEYS;
		size_t count = 0;

		expected[key] = rand_r(&seed) % 2 ? step : 0;
		if (expected[key])
			lsk_map_insert(&map, key << 32)->number = step;
		else
			lsk_map_remove(&map, key << 32);

		for (key = 0; key < KEYS; key++) {
			const struct lsk_map_entry *entry = lsk_map_find(&map, key << 32);

			assert_int_equal(entry ? entry->number : 0, expected[key]);
			count += !!expected[key];
		}
		assert_int_equal(map.count, count);
	}
	lsk_map_free(&map);
}

static void heap_gives_the_least_key_and_then_the_least_order(void **state)
{
	struct lsk_heap_entry last = { 0 };
	struct lsk_heap heap = { 0 };
	unsigned int seed = 1;
	size_t popped = 0;

	for (uint64_t i = 1; i <= 1000; i++)
		lsk_heap_push(&heap,
			      (struct lsk_heap_entry){ .key = rand_r(&seed) % 50, .order = i });
	while (lsk_heap_first(&heap)) {
		struct lsk_heap_entry first = *lsk_heap_first(&heap);

		assert_true(first.key > last.key ||
			    (first.key == last.key && first.order > last.order));
		last = first;
		if (first.number) {
			assert_int_equal(lsk_heap_pop(&heap).order, first.order);
			popped++;
			continue;
		}
		first.key += 1 + rand_r(&seed) % 20;
		first.number = 1;
		lsk_heap_replace_first(&heap, first);
	}
	assert_int_equal(popped, 1000);
	lsk_heap_free(&heap);
}

static void search_finds_each_boundary(void **state)
{
	for (size_t count = 0; count < 20; count++) {
		for (size_t boundary = 0; boundary <= count + 1; boundary++)
			assert_int_equal(lsk_count_before(i, count, i < boundary),
					 LSK_MIN(boundary, count));
	}
}

static void interned_bytes_are_equal_only_if_all_of_them_are(void **state)
{
	struct lsk_intern table = { 0 };
	struct lsk_interned *first;

	assert_null(lsk_intern_find(&table, "a\0b", 3));
	first = lsk_intern(&table, "a\0b", 3);
	first->value = lsk_alloc(1);
	assert_ptr_equal(lsk_intern(&table, (char[]){ 'a', 0, 'b' }, 3), first);
	assert_ptr_not_equal(lsk_intern(&table, "a\0c", 3), first);
	assert_ptr_not_equal(lsk_intern(&table, "a\0b", 4), first);
	assert_memory_equal(first->bytes, "a\0b", 4);
	lsk_intern_free_full(&table, free);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(heap_gives_the_least_key_and_then_the_least_order),
		cmocka_unit_test(search_finds_each_boundary),
		cmocka_unit_test(interned_bytes_are_equal_only_if_all_of_them_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
