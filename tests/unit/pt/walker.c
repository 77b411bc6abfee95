// SPDX-License-Identifier: GPL-2.0
/* A trace that leads into a jump to itself, as one may when the code has changed since. */
#include "support/c/trace.h"
#include "support/c/unit.h"

static const uint8_t jump_to_itself[] = { 0xeb, 0xfe };
static const uint8_t unread_tnt[] = { 0x06 };

struct seen {
	size_t steps;
	size_t errors;
};

static bool slice_take(void *context, const struct lsk_pt_slice *slice)
{
	struct seen *seen = context;

	seen->steps += slice->count;
	for (size_t i = 0; i < slice->count; i++)
		seen->errors += slice->steps[i].block->kind == LSK_PT_DECODE_ERROR;
	return true;
}

static void an_endless_loop_soon_ends_in_a_gap(void **state)
{
	struct seen seen = { 0 };
	const struct lsk_pt_visitor visitor = { .visit = slice_take, .context = &seen };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);

	lsk_fake_code(fake, jump_to_itself, sizeof(jump_to_itself));
	lsk_fake_trace(fake, unread_tnt, sizeof(unread_tnt));
	lsk_fake_decode(fake, &visitor);
	assert_int_equal(seen.errors, 1);
	assert_in_range(seen.steps, 2, 1 << 20);
	lsk_fake_free(fake);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_endless_loop_soon_ends_in_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
