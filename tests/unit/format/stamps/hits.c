// SPDX-License-Identifier: GPL-2.0
/* Random programs with recursion, tail calls and exceptions, against what they really did. */
#include "format/stamps/hits.h"

#include "format/stamps/assembler.h"
#include "support/c/random.h"
#include "support/c/unit.h"

#define STAGES	  2
#define DEPTH_MAX 8

struct truth {
	uint64_t ticks[STAGES + 2];
	bool has_returned;
	bool lost_a_stage; /* An exception left one, so nothing says when that ended. */
	bool was_seen;
};

struct program {
	uint64_t seed;
	uint64_t now;
	struct lsk_stamp_encoder encoder;
	struct lsk_hit_stamper stamper;
	LSK_VEC(struct truth) truths; /* By id, from 1. */
};

/* Where a call is: in which message, counted from 1, and in which of its stages. */
struct context {
	size_t message;
	int stage;
	uint64_t depth;
	uint64_t caller;
};

static char *thread_name(void *context, uint32_t pid, uint32_t tid)
{
	return NULL;
}

static void program_init(struct program *program, uint64_t seed)
{
	*program = (struct program){ seed, .now = 1 };
	program->stamper = (struct lsk_hit_stamper){ &program->encoder,
						     json_pack("{ss s[ss] s[]}", "name", "m",
							       "stages", "a", "b", "tags"),
						     .thread_name = thread_name };
}

static void hit_add(struct program *program, struct context at, struct lsk_probe_action action)
{
	lsk_hit_stamper_add(&program->stamper,
			    &(struct lsk_probe_hit){ action, program->now, 1, 1, .depth = at.depth,
						     .caller = at.caller });
}

static void time_charge(struct program *program, struct context at, uint64_t ticks)
{
	if (at.message)
		program->truths.items[at.message - 1].ticks[at.stage] += ticks;
}

static void time_pass(struct program *program, struct context at)
{
	uint64_t ticks = 1 + lsk_random_below(&program->seed, 50);

	program->now += ticks;
	time_charge(program, at, ticks);
}

/* Function 0 to STAGES - 1 is a stage, and STAGES a message. Returns false if it throws. */
static bool function_run(struct program *program, struct context outer, int function, bool jumped)
{
	bool is_message = function == STAGES, returns = true, has_jumped = false;
	struct context at = outer;
	uint64_t began = program->now;

	hit_add(program, at,
		(struct lsk_probe_action){ LSK_PROBE_ENTRY,
					   is_message ? LSK_PROBE_MESSAGE : LSK_PROBE_STAGE,
					   .stage = is_message ? 0 : function });
	if (is_message) {
		lsk_vec_push(&program->truths, (struct truth){ 0 });
		at.message = program->truths.count;
	}
	at.stage = function;
	while (returns && at.depth < DEPTH_MAX && lsk_random_below(&program->seed, 5) < 3) {
		int callee = (int)lsk_random_below(&program->seed, STAGES + 1);
		/* Frames of functions without probes lie between, and each call has its own place. */
		struct context inner = { at.message, at.stage,
					 at.depth + 1 + lsk_random_below(&program->seed, 2),
					 callee };

		time_pass(program, at);
		returns = function_run(program, inner, callee, false) ||
			  lsk_random_below(&program->seed, 2);
	}
	time_pass(program, at);
	returns &= lsk_random_below(&program->seed, 20) != 0;
	if (returns && !jumped && !lsk_random_below(&program->seed, 4)) {
		returns = function_run(program, at, (function + 1) % (STAGES + 1), true);
		has_jumped = true;
	}
	if (returns && !has_jumped)
		hit_add(program, at, (struct lsk_probe_action){ .kind = LSK_PROBE_EXIT });

	if (is_message) {
		program->truths.items[at.message - 1].has_returned = returns;
		time_charge(program, outer, program->now - began);
	}
	/* What follows an exception may be taken for a part of what it left. */
	if (!returns && outer.message)
		program->truths.items[outer.message - 1].lost_a_stage = true;
	return returns;
}

static void messages_visit(struct program *program,
			   void (*visit)(struct program *, const struct lsk_stamped_message *))
{
	struct lsk_stamp_decoder *decoder = lsk_stamp_decoder_new();
	const struct lsk_stamp_event *stamp;
	struct lsk_assembler assembler;

	lsk_assembler_init(&assembler);
	lsk_stamp_encoder_add_mark(&program->encoder, UINT64_MAX);
	lsk_stamp_decoder_feed(decoder, program->encoder.bytes.items, program->encoder.bytes.count);
	while (lsk_stamp_decoder_next(decoder, &stamp) > 0) {
		const struct lsk_stamped_message *message = lsk_assembler_add(&assembler, stamp);

		if (message && message->state == LSK_MESSAGE_ENDED)
			visit(program, message);
	}
	lsk_assembler_free(&assembler);
	lsk_stamp_decoder_free(decoder);
}

static void program_free(struct program *program)
{
	json_decref((json_t *)program->stamper.description);
	lsk_hit_stamper_free(&program->stamper);
	lsk_stamp_encoder_free(&program->encoder);
	lsk_vec_free(&program->truths);
}

static void message_check(struct program *program, const struct lsk_stamped_message *message)
{
	struct truth *truth = &program->truths.items[message->id - 1];
	uint64_t ticks[STAGES + 2] = { 0 }, start = message->begin;

	lsk_vec_for_each(step, &message->steps) {
		ticks[step->stage] += step->end - start;
		start = step->end;
	}
	assert_true(truth->has_returned);
	assert_memory_equal(ticks, truth->ticks, sizeof(ticks));
	truth->was_seen = true;
}

static void every_message_is_right_or_left_out(void **state)
{
	size_t whole = 0, left_out = 0;

	for (uint64_t seed = 0; seed < 2000; seed++) {
		struct program program;

		program_init(&program, seed << 32);
		for (int i = 0; i < 5; i++)
			function_run(&program, (struct context){ .depth = 1 }, STAGES, false);
		messages_visit(&program, message_check);
		lsk_vec_for_each(truth, &program.truths) {
			assert_true(truth->was_seen || !truth->has_returned || truth->lost_a_stage);
			whole += truth->was_seen;
			left_out += !truth->was_seen;
		}
		program_free(&program);
	}
	assert_in_range(left_out, whole / 20, whole);
}

static void a_message_with_too_many_passes_is_kept(void **state)
{
	const struct lsk_probe_action exit = { .kind = LSK_PROBE_EXIT };
	const struct context outer = { .depth = 1 }, inner = { .depth = 2 };
	struct program program;

	program_init(&program, 0);
	lsk_vec_push(&program.truths,
		     (struct truth){ { 511, 0, 512, 4000 - 1023 }, .has_returned = true });
	hit_add(&program, outer, (struct lsk_probe_action){ .role = LSK_PROBE_MESSAGE });
	for (int i = 0; i < 2000; i++) {
		program.now++;
		hit_add(&program, inner, (struct lsk_probe_action){ .role = LSK_PROBE_STAGE });
		program.now++;
		hit_add(&program, inner, exit);
	}
	hit_add(&program, outer, exit);
	messages_visit(&program, message_check);
	assert_true(program.truths.items[0].was_seen);
	program_free(&program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_message_is_right_or_left_out),
		cmocka_unit_test(a_message_with_too_many_passes_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
