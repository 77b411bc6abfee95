// SPDX-License-Identifier: GPL-2.0
/* A trace that leads into a jump to itself, as one may when the code has changed since. */
#include "support/trace.h"
#include "support/unit.h"

static const uint8_t jump_to_itself[] = { 0xeb, 0xfe };
static const uint8_t unread_tnt[] = { 0x06 };

struct seen {
	size_t hops;
	size_t misfits;
};

static bool burst_take(void *context, const struct lsk_burst *burst)
{
	struct seen *seen = context;

	seen->hops += burst->count;
	for (size_t i = 0; i < burst->count; i++)
		seen->misfits += burst->hops[i].move->kind == LSK_MOVE_MISFIT;
	return true;
}

static void a_circle_soon_ends_in_a_gap(void **state)
{
	struct seen seen = { 0 };
	const struct lsk_replay_visitor visitor = { .visit = burst_take, .context = &seen };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);

	lsk_fake_code(fake, jump_to_itself, sizeof(jump_to_itself));
	lsk_fake_trace(fake, unread_tnt, sizeof(unread_tnt));
	lsk_fake_replay(fake, &visitor);
	assert_int_equal(seen.misfits, 1);
	assert_in_range(seen.hops, 2, 1 << 20);
	lsk_fake_free(fake);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_circle_soon_ends_in_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
