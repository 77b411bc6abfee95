// SPDX-License-Identifier: GPL-2.0
/* It follows a few passes through the shortest way from the instruction back to itself. */
#include "symbols/code/loop_traits.h"

#include <fnmatch.h>

#include "symbols/code/dataflow.h"
#include "symbols/objects.h"

#define SEARCHED_MAX 1000
#define PASSES	     4
#define SEEDS	     2
#define CACHE_LINE   64
/* What a core retires in a cycle if nothing holds it up. */
#define WIDTH 4

struct step {
	uint64_t address;
	struct lsk_decoded instruction;
	struct lsk_dataflow_step runs[SEEDS][PASSES];
};

/* In order, with the instruction itself last. */
typedef LSK_VEC(struct step) step_vec;

/* Breadth first. @reached has, for each address, the one before it. */
static bool cycle_find(struct lsk_map *reached, const struct lsk_image *image, uint64_t address)
{
	LSK_VEC(uint64_t) queue = { 0 };

	lsk_vec_push(&queue, address);
	for (size_t i = 0;
	     i < LSK_MIN(queue.count, SEARCHED_MAX) && !lsk_map_find(reached, address); i++) {
		struct lsk_instruction is;
		uint64_t next[2] = { 0 };

		if (!lsk_code_decode(image, queue.items[i], &is))
			continue;
		if (is.control == LSK_CONTROL_CONDITIONAL || is.control == LSK_CONTROL_JUMP)
			next[0] = is.target;
		if (is.control != LSK_CONTROL_JUMP && is.control != LSK_CONTROL_RETURN &&
		    is.control != LSK_CONTROL_TRAP)
			next[1] = is.address + is.length;
		for (size_t j = 0; j < LSK_ARRAY_SIZE(next); j++) {
			if (!next[j] || lsk_map_find(reached, next[j]))
				continue;
			lsk_map_insert(reached, next[j])->number = is.address;
			lsk_vec_push(&queue, next[j]);
		}
	}
	lsk_vec_free(&queue);
	return lsk_map_find(reached, address);
}

static void steps_read(step_vec *steps, const struct lsk_image *image, uint64_t address)
{
	LSK_VEC(uint64_t) backwards = { 0 };
	struct lsk_map reached = { 0 };

	if (cycle_find(&reached, image, address)) {
		uint64_t at = address;

		do {
			lsk_vec_push(&backwards, at);
			at = lsk_map_insert(&reached, at)->number;
		} while (at != address);
	}
	for (size_t i = backwards.count; i--;) {
		struct step *step =
			lsk_vec_push(steps, (struct step){ .address = backwards.items[i] });

		lsk_code_decode_operands(image, step->address, &step->instruction);
	}
	lsk_vec_free(&backwards);
	lsk_map_free(&reached);
}

/* Returns the register that fell furthest behind in the last pass, with that as its @ready. */
static struct lsk_value steps_run(step_vec *steps, size_t seed, const uint64_t *registers)
{
	struct lsk_value before[LSK_DATAFLOW_REGISTERS], slowest = { 0 };
	struct lsk_dataflow flow;

	lsk_dataflow_init(&flow, seed, registers);
	for (size_t pass = 0; pass < PASSES; pass++) {
		for (size_t i = 0; i < LSK_DATAFLOW_REGISTERS; i++) {
			flow.registers[i].latency = 0;
			before[i] = flow.registers[i];
		}
		lsk_vec_for_each(step, steps)
			step->runs[seed][pass] =
				lsk_dataflow_run(&flow, &step->instruction, step->address);
	}
	for (size_t i = 0; i < LSK_DATAFLOW_REGISTERS; i++) {
		struct lsk_value value = flow.registers[i];

		value.ready -= LSK_MIN(value.ready, before[i].ready);
		/* A result that only hangs on the chain has more steps than the chain itself. */
		if (value.ready > slowest.ready ||
		    (value.ready == slowest.ready && value.latency < slowest.latency))
			slowest = value;
	}
	lsk_dataflow_free(&flow);
	return slowest;
}

/* The first pass begins with values that it has not made. */
static bool step_has_stride(const struct step *step, uint64_t *stride)
{
	uint64_t first = step->runs[0][2].address.bits - step->runs[0][1].address.bits;

	for (size_t seed = 0; seed < SEEDS; seed++) {
		for (size_t pass = 2; pass < PASSES; pass++) {
			if (step->runs[seed][pass].address.bits -
				    step->runs[seed][pass - 1].address.bits !=
			    first)
				return false;
		}
	}
	*stride = LSK_MIN(first, -first);
	return true;
}

/* An unrolled loop touches lines in between. */
static uint64_t stride_narrow(const step_vec *steps, const struct step *step, uint64_t stride)
{
	struct lsk_map lines = { 0 };
	size_t count;

	lsk_map_insert(&lines, 0);
	lsk_vec_for_each(other, steps) {
		uint64_t distance =
			other->runs[0][1].address.bits - step->runs[0][1].address.bits + stride;

		if (other->runs[0][1].accesses_memory && distance < 2 * stride &&
		    distance ==
			    other->runs[1][1].address.bits - step->runs[1][1].address.bits + stride)
			lsk_map_insert(&lines, (distance + CACHE_LINE / 2) % stride / CACHE_LINE);
	}
	count = lines.count;
	lsk_map_free(&lines);
	return stride / count;
}

static enum lsk_pattern step_pattern(const step_vec *steps, const struct step *step,
				     uint64_t *stride)
{
	const struct lsk_dataflow_step *runs = step->runs[0];

	if (!runs[0].accesses_memory)
		return LSK_PATTERN_UNKNOWN;
	if (runs[PASSES - 1].address.loads > runs[PASSES - 2].address.loads)
		return LSK_PATTERN_CHASING;
	if (!step_has_stride(step, stride))
		return LSK_PATTERN_UNKNOWN;
	if (!*stride)
		return LSK_PATTERN_FIXED;
	*stride = stride_narrow(steps, step, *stride);
	return *stride >= 2ULL * CACHE_LINE ? LSK_PATTERN_STRIDED : LSK_PATTERN_SEQUENTIAL;
}

static bool step_is_vector(const struct step *step)
{
	const char *name = ZydisMnemonicGetString(step->instruction.is.mnemonic);

	return step->instruction.operands[0].size >= 128 &&
	       fnmatch("?(v)@(*s[sd]|mov[dq]|movap[sd]|?(p)xor*)", name, FNM_EXTMATCH);
}

static bool steps_are_scalar(const step_vec *steps)
{
	unsigned int branches = 0, streams = 0;

	lsk_vec_for_each(step, steps) {
		uint64_t stride = 0;
		enum lsk_pattern pattern = step_pattern(steps, step, &stride);

		if (step_is_vector(step) ||
		    (step->runs[0][0].accesses_memory && pattern != LSK_PATTERN_FIXED &&
		     (pattern != LSK_PATTERN_SEQUENTIAL || stride > sizeof(uint64_t))))
			return false;
		streams += pattern == LSK_PATTERN_SEQUENTIAL;
		branches += step->instruction.is.meta.category == ZYDIS_CATEGORY_COND_BR;
	}
	return streams && branches == 1;
}

struct lsk_loop_traits lsk_loop_traits_read(const struct lsk_frame *frame,
					    const uint64_t *registers)
{
	const struct lsk_image *image = lsk_frame_site(frame)->function->binary->image;
	struct lsk_loop_traits traits = { 0 };
	struct lsk_value chain = { 0 };
	step_vec steps = { 0 };
	bool calls = false;

	if (image && !frame->inexact)
		steps_read(&steps, image, frame->address);
	if (!steps.count)
		return traits;
	for (size_t seed = 0; seed < SEEDS; seed++)
		chain = steps_run(&steps, seed, registers);

	traits.instructions = steps.count;
	traits.pattern = step_pattern(&steps, &steps.items[steps.count - 1], &traits.stride);
	lsk_vec_for_each(step, &steps) {
		calls |= step->instruction.is.mnemonic == ZYDIS_MNEMONIC_CALL;
		if (!lsk_instruction_divides(&step->instruction))
			continue;
		traits.division = step->address;
		traits.divisor_is_fixed =
			step->runs[0][1].last_operand == step->runs[0][2].last_operand;
	}
	if (!calls && chain.mnemonic && chain.ready >= 2 &&
	    2 * WIDTH * chain.ready >= 3 * steps.count) {
		traits.chain_cycles = chain.ready;
		traits.chain_mnemonic = ZydisMnemonicGetString(chain.mnemonic);
	}
	traits.is_scalar =
		!calls && !traits.division && chain.ready <= 1 && steps_are_scalar(&steps);
	lsk_vec_free(&steps);
	return traits;
}
