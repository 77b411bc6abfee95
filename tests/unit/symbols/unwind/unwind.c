// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "support/c/capture.h"
#include "symbols/symbols.h"

/* Each call is 5 bytes. */
asm(".text\n"
    ".type skid_outer, @function; skid_outer: call skid_middle; ret; .size skid_outer, 6\n"
    ".type skid_middle, @function; skid_middle: call skid_leaf; ret; .size skid_middle, 6\n"
    ".type skid_leaf, @function; skid_leaf: nop; ret; .size skid_leaf, 2\n"
    ".type skid_other, @function; skid_other: ret; .size skid_other, 1\n");
extern const char skid_outer[], skid_middle[], skid_leaf[], skid_other[];

/* The interrupt finds @interrupted, under @depth open calls, a little after the event at @ip. */
static void skid_check(const char *ip, const char *interrupted, size_t depth, const char *expected)
{
	const struct lsk_branch calls[] = { { (uintptr_t)skid_middle, (uintptr_t)skid_leaf, 0 },
					    { (uintptr_t)skid_outer, (uintptr_t)skid_middle, 0 } };
	struct lsk_event sample = { .pid = 1,
				    .sample = { .ip = (uintptr_t)ip,
						.user_stack = &(uint64_t){ (uintptr_t)interrupted },
						.nr_user_stack = 1,
						.branches = calls + 2 - depth,
						.nr_branches = depth } };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	const struct lsk_stack *stack;
	const struct lsk_event *event;
	struct lsk_symbols *symbols;
	struct lsk_stream *stream;
	char found[128], *end = found;

	lsk_fake_describe(fake, "{'capture': {'call_graph': 'lbr'}}");
	lsk_fake_mmap_self(fake, 0, 1);
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	symbols = lsk_symbols_new(stream, NULL);
	while ((event = lsk_stream_next(stream)))
		lsk_symbols_feed(symbols, event);

	stack = lsk_symbols_stack(symbols, &sample);
	for (size_t i = 0; i < stack->depth; i++)
		end = stpcpy(stpcpy(end, stack->frames[i]->symbol->name + strlen("skid_")), " ");
	stpcpy(end, lsk_stack_marker(stack));
	assert_string_equal(found, expected);
	lsk_symbols_free(symbols);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

static void a_late_stack_is_fitted_to_the_precise_address(void **state)
{
	skid_check(skid_leaf, skid_leaf + 1, 2, "leaf middle outer [truncated]");
	skid_check(skid_middle, skid_leaf, 2, "middle outer [truncated]");
	skid_check(skid_leaf, skid_middle + 5, 1, "leaf middle outer [truncated]");
	skid_check(skid_other, skid_middle + 5, 1, "other [stale]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_late_stack_is_fitted_to_the_precise_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
