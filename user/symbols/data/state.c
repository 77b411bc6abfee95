// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/state.h"

#define SLOT_BYTES 8
#define SLOTS_MAX  128
/* A hash is multiplied by more, and no index is. */
#define FACTOR_MAX (1 << 24)
#define STRIDE_MAX (1ULL << 32)

static bool tracked_is_integer(struct lsk_tracked value)
{
	return value.origin == LSK_ORIGIN_INTEGER;
}

static bool tracked_is_unknown(struct lsk_tracked value)
{
	return tracked_is_integer(value) && value.at.stride == 1;
}

struct lsk_tracked lsk_tracked_add(struct lsk_tracked a, struct lsk_tracked b)
{
	struct lsk_tracked sum = tracked_is_integer(a) ? b : a;

	if (!tracked_is_integer(a) && !tracked_is_integer(b))
		return LSK_TRACKED(MIXED, 0, 0);
	sum.at.offset = (uint64_t)a.at.offset + b.at.offset;
	sum.at.stride = lsk_stride_join(a.at.stride, b.at.stride);
	return sum;
}

/* A loop over two arrays may reach the second by adding their distance to a pointer to the first. */
struct lsk_tracked lsk_tracked_subtract(struct lsk_tracked a, struct lsk_tracked b)
{
	uint64_t stride = lsk_stride_join(a.at.stride, b.at.stride);

	if (tracked_is_integer(b))
		return lsk_tracked_add(a, lsk_tracked_multiply(b, -1));
	if (a.origin != LSK_ORIGIN_TYPED || a.at.type != b.at.type)
		return LSK_TRACKED(MIXED, 0, 0);
	return LSK_TRACKED(INTEGER, (uint64_t)a.at.offset - b.at.offset,
			   lsk_stride_join(stride, lsk_type_complete(a.at.type)->size) ?: 1);
}

struct lsk_tracked lsk_tracked_multiply(struct lsk_tracked value, int64_t factor)
{
	if (factor == 1)
		return value;
	if (factor == -1 && !tracked_is_integer(value))
		return LSK_TRACKED(MIXED, 0, 0);
	if (factor > FACTOR_MAX || factor < -FACTOR_MAX || value.at.stride > STRIDE_MAX)
		return LSK_TRACKED_UNKNOWN;
	if (!tracked_is_integer(value))
		value = LSK_TRACKED_UNKNOWN;
	return LSK_TRACKED(INTEGER, (uint64_t)value.at.offset * factor,
			   value.at.stride * llabs(factor));
}

struct lsk_tracked lsk_tracked_join(struct lsk_tracked a, struct lsk_tracked b)
{
	uint64_t distance = a.at.offset > b.at.offset ? (uint64_t)a.at.offset - b.at.offset :
							(uint64_t)b.at.offset - a.at.offset;

	if (a.origin != b.origin)
		return a.origin > b.origin ? a : b;
	if (a.origin == LSK_ORIGIN_TYPED)
		return lsk_pointer_join(&a.at, a.at, b.at) ? a : LSK_TRACKED(MIXED, 0, 0);
	if (a.origin != LSK_ORIGIN_MIXED)
		a.at.stride = lsk_stride_join(lsk_stride_join(a.at.stride, b.at.stride), distance);
	return a;
}

struct lsk_tracked lsk_tracked_refine(struct lsk_tracked value, struct lsk_pointer variable)
{
	if (value.origin != LSK_ORIGIN_TYPED)
		return (struct lsk_tracked){ LSK_ORIGIN_TYPED, variable };
	if (value.at.type == variable.type) {
		uint64_t size = variable.type->size;

		variable.item = variable.item ?: value.at.item;
		/* It has been stepped through an array, which a variable does not tell. */
		if (size && (value.at.stride % size == 0) &&
		    (value.at.stride || value.at.offset != variable.offset) &&
		    ((uint64_t)value.at.offset - variable.offset + size * STRIDE_MAX) % size == 0)
			variable.stride = size;
		if (lsk_type_is_byte(variable.type) && variable.item == value.at.item)
			return value;
	} else if (lsk_type_is_byte(variable.type) || lsk_pointer_holds(value.at, variable)) {
		return value;
	} else if (value.at.stride && variable.type->size &&
		   value.at.stride % variable.type->size == 0) {
		variable.stride = value.at.stride;
	}
	value.at = variable;
	return value;
}

void lsk_register_state_init(struct lsk_register_state *state, int64_t frame_offset)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(state->registers); i++)
		state->registers[i] = LSK_TRACKED_UNKNOWN;
	state->registers[LSK_REG_SP] = LSK_TRACKED(FRAME, frame_offset, 0);
	state->slots.count = 0;
}

void lsk_register_state_copy(struct lsk_register_state *copy,
			     const struct lsk_register_state *state)
{
	memcpy(copy->registers, state->registers, sizeof(copy->registers));
	copy->slots.count = 0;
	lsk_vec_for_each(slot, &state->slots)
		lsk_vec_push(&copy->slots, *slot);
}

static struct lsk_stack_slot *slot_find(const struct lsk_register_state *state, int64_t offset)
{
	lsk_vec_for_each(slot, &state->slots) {
		if (slot->offset == offset)
			return slot;
	}
	return NULL;
}

static bool tracked_join_into(struct lsk_tracked *value, struct lsk_tracked other)
{
	struct lsk_tracked before = *value;

	if (before.origin == other.origin && !memcmp(&before.at, &other.at, sizeof(other.at)))
		return false;
	*value = lsk_tracked_join(before, other);
	return before.origin != value->origin ||
	       memcmp(&before.at, &value->at, sizeof(before.at)) != 0;
}

bool lsk_register_state_join(struct lsk_register_state *state,
			     const struct lsk_register_state *other)
{
	bool has_changed = false;

	/* The stack pointers differ only after a call that never returns, or after alloca(). */
	for (size_t i = 0; i < LSK_ARRAY_SIZE(state->registers); i++) {
		if (i != LSK_REG_SP)
			has_changed |= tracked_join_into(&state->registers[i], other->registers[i]);
	}
	lsk_vec_for_each(slot, &state->slots)
		has_changed |= tracked_join_into(&slot->value,
						 lsk_register_state_load(other, slot->offset));
	lsk_vec_for_each(slot, &other->slots) {
		if (tracked_is_integer(slot->value) || slot_find(state, slot->offset) ||
		    state->slots.count == SLOTS_MAX)
			continue;
		lsk_vec_push(&state->slots, *slot);
		has_changed = true;
	}
	return has_changed;
}

struct lsk_tracked lsk_register_state_load(const struct lsk_register_state *state, int64_t offset)
{
	const struct lsk_stack_slot *slot = slot_find(state, offset);

	return slot ? slot->value : LSK_TRACKED_UNKNOWN;
}

void lsk_register_state_store(struct lsk_register_state *state, int64_t offset, uint64_t size,
			      struct lsk_tracked value)
{
	size_t kept = 0;

	lsk_vec_for_each(slot, &state->slots) {
		if ((uint64_t)slot->offset - offset + SLOT_BYTES - 1 >= size + SLOT_BYTES - 1)
			state->slots.items[kept++] = *slot;
	}
	state->slots.count = kept;
	if (size == SLOT_BYTES && !tracked_is_unknown(value) && kept < SLOTS_MAX)
		lsk_vec_push(&state->slots, (struct lsk_stack_slot){ offset, value });
}
