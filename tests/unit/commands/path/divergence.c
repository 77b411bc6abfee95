// SPDX-License-Identifier: GPL-2.0
/* One function with a loop, and in that a branch that is rarely taken, to a call. */
#include "support/c/unit.h"

#include "commands/path/divergence.h"

enum place {
	TOP,
	CHECK,
	BOTTOM,
	RARE,
	CALL,
	AFTER_CALL,
	JUMP_BACK,
	ENTRY,
	RETURN,
	PLACES
};

static const struct lsk_symbol loop = { .name = "loop" }, callee = { .name = "callee" };
static struct lsk_frame frames[PLACES];
static struct lsk_pt_block blocks[64];
static size_t nr_blocks;

/* Each step takes 10 ticks and 5 instructions. */
static void step_add(struct lsk_message_trace *trace, enum place start, enum place from,
		     enum place to, enum lsk_pt_kind kind)
{
	struct lsk_pt_block *block = &blocks[nr_blocks++];

	*block = (struct lsk_pt_block){ .from.frame = &frames[from],
					.to = { frames[to].address, .frame = &frames[to] },
					.instructions = 5,
					.kind = kind };
	lsk_vec_push(&trace->steps,
		     (struct lsk_traced_step){ { 10 * trace->steps.count, block, &frames[start] },
					       frames[to].symbol == &callee });
}

static void iterations_add(struct lsk_message_trace *trace, int count)
{
	while (count--)
		step_add(trace, TOP, BOTTOM, TOP, LSK_PT_CONDITIONAL);
}

static int frames_make(void **state)
{
	for (enum place place = 0; place < PLACES; place++)
		frames[place] = (struct lsk_frame){ place, false, place < ENTRY ? &loop : &callee,
						    .address = 0x1000 + place };
	return 0;
}

static void a_rare_branch_is_charged_until_the_paths_rejoin(void **state)
{
	struct lsk_path_diff diff = { 0 };
	const struct lsk_divergence *found;

	iterations_add(&diff.typical, 3);
	iterations_add(&diff.slow, 1);
	step_add(&diff.slow, TOP, CHECK, RARE, LSK_PT_CONDITIONAL);
	step_add(&diff.slow, RARE, CALL, ENTRY, LSK_PT_CALL);
	step_add(&diff.slow, ENTRY, RETURN, AFTER_CALL, LSK_PT_RETURN);
	step_add(&diff.slow, AFTER_CALL, JUMP_BACK, TOP, LSK_PT_JUMP);
	iterations_add(&diff.slow, 2);
	lsk_path_diff_find(&diff);

	assert_int_equal(diff.divergences.count, 1);
	found = diff.divergences.items;
	assert_ptr_equal(found->branch, &frames[CHECK]);
	assert_ptr_equal(found->slow_to, &frames[RARE]);
	assert_null(found->typical_to);
	assert_ptr_equal(found->callee, &callee);
	assert_int_equal(found->ticks, 40);
	assert_int_equal(found->instructions, 20);
	assert_int_equal(diff.loops.count, 0);
	lsk_path_diff_free(&diff);
}

static void more_iterations_are_a_longer_loop_and_no_divergence(void **state)
{
	struct lsk_path_diff diff = { 0 };

	iterations_add(&diff.typical, 3);
	iterations_add(&diff.slow, 20);
	lsk_path_diff_find(&diff);

	assert_int_equal(diff.divergences.count, 0);
	assert_int_equal(diff.loops.count, 1);
	assert_int_equal(diff.loops.items->slow, 20);
	assert_int_equal(diff.loops.items->typical, 3);
	lsk_path_diff_free(&diff);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rare_branch_is_charged_until_the_paths_rejoin),
		cmocka_unit_test(more_iterations_are_a_longer_loop_and_no_divergence),
	};

	return cmocka_run_group_tests(tests, frames_make, NULL);
}
