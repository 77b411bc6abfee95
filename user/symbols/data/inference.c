// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/inference.h"

#include "base/containers/search.h"
#include "symbols/code/code.h"

#define INSTRUCTIONS_MAX (1U << 18)
/* Real functions settle in fewer than ten. */
#define PASSES_MAX 64
/* The return address lies between the stack pointer and the frame address. */
#define ENTRY_OFFSET	 (-8)
#define CALLERS_MAX	 8
#define CALLER_DEPTH_MAX 8
#define CALL_OPCODE	 0xe8
#define CALL_BYTES	 5
#define NO_FRAME	 (1LL << 60)

struct node {
	struct lsk_instruction instruction;
	const struct lsk_operation *operation;			 /* NULL until it first runs. */
	LSK_VEC(const struct lsk_variable_location *) variables; /* Those in registers. */
	bool begins_block;
	/* Of one that does. The state is NULL until a way there is found. */
	struct lsk_register_state *state;
	bool is_pending;
	bool is_case; /* Only an indirect jump leads there. */
};

struct access {
	uint64_t address; /* The instruction's. */
	struct lsk_memory_operands operands;
};

/* One that has a type, of a direct call. */
struct argument {
	uint64_t callee;
	enum lsk_register reg;
	struct lsk_tracked value;
};

struct result {
	LSK_VEC(struct access) accesses; /* By address. */
	LSK_VEC(struct argument) arguments;
};

struct inference {
	struct lsk_inferences *all;
	struct lsk_transfer_context context;
	LSK_VEC(struct node) nodes;
	struct lsk_register_state state;
	struct node switches;  /* Has the state at all indirect jumps. */
	struct result *result; /* In the last pass. */
};

static size_t node_search(const struct inference *inference, uint64_t address)
{
	return lsk_count_before(i, inference->nodes.count,
				inference->nodes.items[i].instruction.address < address);
}

static struct node *node_find(const struct inference *inference, uint64_t address)
{
	/* Most instructions have 0 for their target. */
	size_t i = address ? node_search(inference, address) : 0;

	if (i == inference->nodes.count || inference->nodes.items[i].instruction.address != address)
		return NULL;
	return &inference->nodes.items[i];
}

static int node_compare(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	return LSK_COMPARE(a->instruction.address, b->instruction.address);
}

/* Returns the entry, which is where the first range begins. A cold part may lie before it. */
static uint64_t nodes_read(struct inference *inference, Dwarf_Die *function)
{
	struct lsk_instruction instruction;
	Dwarf_Addr base, start, end;
	uint64_t entry = 0;
	size_t ranges = 0;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(function, at, &base, &start, &end)) > 0) {
		entry = entry ?: start;
		ranges++;
		for (uint64_t address = start;
		     address < end && inference->nodes.count < INSTRUCTIONS_MAX &&
		     lsk_code_decode(inference->context.image, address, &instruction);
		     address += instruction.length)
			lsk_vec_push(
				&inference->nodes,
				(struct node){ instruction, .begins_block = address == start });
	}
	if (ranges > 1)
		lsk_vec_sort(&inference->nodes, node_compare);
	return entry;
}

static bool control_ends_block(enum lsk_control control)
{
	return control != LSK_CONTROL_NONE && control != LSK_CONTROL_SYSTEM;
}

static void blocks_mark(struct inference *inference)
{
	struct node *end = lsk_vec_end(&inference->nodes);

	lsk_vec_for_each(node, &inference->nodes) {
		struct node *target = node_find(inference, node->instruction.target);

		if (target && node->instruction.control != LSK_CONTROL_CALL)
			target->begins_block = true;
		if (node + 1 < end && control_ends_block(node->instruction.control))
			node[1].begins_block = true;
	}
}

static void variables_place(struct inference *inference)
{
	lsk_vec_for_each(location, &inference->context.locations.in_registers) {
		for (size_t i = node_search(inference, location->start);
		     i < inference->nodes.count &&
		     inference->nodes.items[i].instruction.address < location->end;
		     i++)
			lsk_vec_push(&inference->nodes.items[i].variables, location);
	}
}

static void node_reach(struct node *node, const struct lsk_register_state *state)
{
	if (!node)
		return;
	if (node->state) {
		node->is_pending |= lsk_register_state_join(node->state, state);
		return;
	}
	node->state = lsk_alloc(sizeof(*node->state));
	lsk_register_state_copy(node->state, state);
	node->is_pending = true;
}

/* The stack and frame pointers must go on finding the other variables. */
static void variables_apply(struct lsk_register_state *state, const struct node *node)
{
	lsk_vec_for_each(item, &node->variables) {
		const struct lsk_variable_location *location = *item;
		struct lsk_tracked *value = &state->registers[location->reg];

		if (location->reg == LSK_REG_SP ||
		    (location->reg == LSK_REG_BP && value->origin == LSK_ORIGIN_FRAME &&
		     location->addend))
			continue;
		*value = lsk_tracked_refine(*value, location->pointer);
	}
}

static void arguments_note(struct inference *inference, uint64_t callee)
{
	static const enum lsk_register passed[] = { LSK_REG_DI, LSK_REG_SI, LSK_REG_DX,
						    LSK_REG_CX, LSK_REG_R8, LSK_REG_R8 + 1 };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(passed); i++) {
		const struct lsk_tracked *value = &inference->state.registers[passed[i]];

		if (value->origin == LSK_ORIGIN_TYPED)
			lsk_vec_push(&inference->result->arguments,
				     (struct argument){ callee, passed[i], *value });
	}
}

static bool node_run(struct inference *inference, struct node *node)
{
	const struct lsk_instruction *instruction = &node->instruction;
	struct access access = { .address = instruction->address };
	bool returns;

	if (!node->operation)
		node->operation = lsk_operation_read(&inference->context, instruction->address);
	if (!node->operation)
		return false;
	variables_apply(&inference->state, node);
	if (inference->result && instruction->control == LSK_CONTROL_CALL && instruction->target)
		arguments_note(inference, instruction->target);
	returns = lsk_transfer_run(&inference->context, &inference->state, node->operation,
				   inference->result ? &access.operands : NULL);
	if (inference->result && (access.operands.has[0] || access.operands.has[1]))
		lsk_vec_push(&inference->result->accesses, access);
	return returns;
}

static void block_run(struct inference *inference, struct node *node)
{
	const struct node *end = lsk_vec_end(&inference->nodes);
	const struct lsk_instruction *last;
	bool goes_on;

	node->is_pending = false;
	lsk_register_state_copy(&inference->state, node->state);
	do {
		last = &node->instruction;
		goes_on = node_run(inference, node++);
	} while (node < end && !node->begins_block);
	if (inference->result)
		return;

	if (last->control == LSK_CONTROL_JUMP && !last->target)
		node_reach(&inference->switches, &inference->state);
	else if (last->control == LSK_CONTROL_JUMP || last->control == LSK_CONTROL_CONDITIONAL)
		node_reach(node_find(inference, last->target), &inference->state);
	if (goes_on && last->control != LSK_CONTROL_JUMP && last->control != LSK_CONTROL_RETURN &&
	    last->control != LSK_CONTROL_TRAP)
		node_reach(node_find(inference, last->address + last->length), &inference->state);
}

/* False if there was nothing to do. */
static bool pass_run(struct inference *inference)
{
	bool has_run = false, cases_changed = inference->switches.is_pending;

	inference->switches.is_pending = false;
	lsk_vec_for_each(node, &inference->nodes) {
		if (node->is_case && cases_changed)
			node_reach(node, inference->switches.state);
		if (node->is_pending) {
			has_run = true;
			block_run(inference, node);
		}
	}
	return has_run;
}

static bool passes_run(struct inference *inference)
{
	for (int i = 0; i < PASSES_MAX; i++) {
		if (!pass_run(inference))
			return true;
	}
	return false;
}

static bool block_is_padding(const struct inference *inference, const struct node *node)
{
	const struct node *end = lsk_vec_end(&inference->nodes);

	do {
		if (!lsk_code_is_nop(inference->context.image, node->instruction.address))
			return false;
	} while (++node < end && !node->begins_block);
	return true;
}

/*
 * The blocks that no direct branch leads to are the cases of a switch or, without one, handlers of
 * exceptions. A block that only they lead to is reached from them.
 */
static void orphans_reach(struct inference *inference)
{
	g_autofree bool *is_target = lsk_alloc_array(inference->nodes.count, sizeof(*is_target));
	bool falls_in = false;

	lsk_vec_for_each(node, &inference->nodes) {
		const struct node *target = node_find(inference, node->instruction.target);

		if (target)
			is_target[target - inference->nodes.items] = true;
	}
	lsk_register_state_init(&inference->state, NO_FRAME);
	lsk_vec_for_each(node, &inference->nodes) {
		enum lsk_control control = node->instruction.control;

		if (node->begins_block && !node->state && !falls_in &&
		    block_is_padding(inference, node))
			continue;
		if (node->begins_block && !node->state && !falls_in &&
		    (inference->switches.state || !is_target[node - inference->nodes.items])) {
			node->is_case = inference->switches.state;
			node_reach(node, inference->switches.state ?: &inference->state);
		}
		if (node->begins_block || control_ends_block(control))
			falls_in =
				control == LSK_CONTROL_NONE || control == LSK_CONTROL_CONDITIONAL;
	}
}

static void node_free(struct node *node)
{
	lsk_vec_free(&node->variables);
	if (node->state)
		lsk_vec_free(&node->state->slots);
	free(node->state);
}

/* Where the states do not settle, or no way leads, only the variables and the block itself count. */
static void states_finish(struct inference *inference, bool has_settled)
{
	lsk_vec_for_each(node, &inference->nodes) {
		if (!node->begins_block || (node->state && has_settled))
			continue;
		node->state = node->state ?: lsk_alloc(sizeof(*node->state));
		lsk_register_state_init(node->state, NO_FRAME);
	}
}

static void inference_free(struct inference *inference)
{
	lsk_vec_for_each(node, &inference->nodes)
		node_free(node);
	node_free(&inference->switches);
	lsk_vec_free(&inference->nodes);
	lsk_vec_free(&inference->state.slots);
	lsk_variable_locations_free(&inference->context.locations);
	lsk_arena_free(&inference->context.operations);
}

static const struct result *result_get(struct lsk_inferences *all, const struct lsk_image *image,
				       Dwarf_Die *function);

/* Joins what the function at @address passes to @entry. */
static void arguments_take(struct inference *callee, uint64_t address, uint64_t entry)
{
	const struct lsk_image *image = callee->context.image;
	const struct result *caller;
	Dwarf_Die function;

	if (!lsk_debug_info_function(image->debug_info, address, &function))
		return;
	caller = result_get(callee->all, image, &function);
	lsk_vec_for_each(argument, &caller->arguments) {
		struct lsk_tracked *known = &callee->state.registers[argument->reg];

		if (argument->callee == entry)
			*known = lsk_tracked_join(*known, argument->value);
	}
}

/* Only a function that no other unit can call loses parameters, so its callers are in its own. */
static void callers_read(struct inference *inference, Dwarf_Die *function, uint64_t entry)
{
	LSK_VEC(uint64_t) calls = { 0 };
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;
	Dwarf_Die unit;

	while (dwarf_diecu(function, &unit, NULL, NULL) &&
	       (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0) {
		size_t size = 0;
		const uint8_t *code = lsk_image_code(inference->context.image, start, &size);

		for (size_t i = 0; i + CALL_BYTES <= LSK_MIN(size, end - start); i++) {
			int32_t distance;

			if (code[i] != CALL_OPCODE)
				continue;
			memcpy(&distance, code + i + 1, sizeof(distance));
			if (start + i + CALL_BYTES + distance == entry &&
			    !node_find(inference, start + i))
				lsk_vec_push(&calls, start + i);
		}
	}
	for (size_t i = 0; calls.count <= CALLERS_MAX && i < calls.count; i++)
		arguments_take(inference, calls.items[i], entry);
	lsk_vec_free(&calls);
}

/* Leaves each block with its state. The context has its image and its types. */
static void inference_run(struct inference *inference, Dwarf_Die *function)
{
	struct lsk_transfer_context *context = &inference->context;
	uint64_t entry = nodes_read(inference, function);
	GElf_Ehdr header;

	context->index = lsk_types_index(context->types, context->image->debug_info);
	context->has_fixed_addresses =
		gelf_getehdr(context->image->elf, &header) && header.e_type == ET_EXEC;
	lsk_die_index_add_unit(context->index, function);
	lsk_variable_locations_read(&context->locations, context->types, context->index, function);
	blocks_mark(inference);
	variables_place(inference);

	lsk_register_state_init(&inference->state, ENTRY_OFFSET);
	if (context->locations.lacks_parameter && inference->all->depth < CALLER_DEPTH_MAX)
		callers_read(inference, function, entry);
	node_reach(node_find(inference, entry), &inference->state);
	passes_run(inference);
	orphans_reach(inference);
	states_finish(inference, passes_run(inference));
}

/* While a function is being read, its result is empty, which ends a recursion. */
static const struct result *result_get(struct lsk_inferences *all, const struct lsk_image *image,
				       Dwarf_Die *function)
{
	struct inference inference = { all, .context = { image, .types = &all->types } };
	struct result *result = lsk_map_pointer(&all->by_function, (uintptr_t)function->addr);

	if (result)
		return result;
	result = lsk_map_object(&all->by_function, (uintptr_t)function->addr, sizeof(*result));
	all->depth++;
	inference_run(&inference, function);
	all->depth--;
	inference.result = result;
	lsk_vec_for_each(node, &inference.nodes) {
		if (node->begins_block)
			block_run(&inference, node);
	}
	inference_free(&inference);
	return result;
}

const struct lsk_memory_operands *lsk_inferences_find(struct lsk_inferences *inferences,
						      const struct lsk_image *image,
						      Dwarf_Die *function, uint64_t address)
{
	const struct result *result = result_get(inferences, image, function);
	const struct access *all = result->accesses.items;
	size_t found = lsk_count_before(i, result->accesses.count, all[i].address < address);

	return found < result->accesses.count && all[found].address == address ?
		       &all[found].operands :
		       NULL;
}

static void result_free(void *pointer)
{
	struct result *result = pointer;

	lsk_vec_free(&result->accesses);
	lsk_vec_free(&result->arguments);
	free(result);
}

void lsk_inferences_free(struct lsk_inferences *inferences)
{
	lsk_map_free_full(&inferences->by_function, result_free);
	lsk_types_free(&inferences->types);
}
