// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/cfi.h"

#include <dwarf.h>

#include "symbols/code/epilogue.h"

#define BIT(n) (1U << (n))

#define COLUMNS	     17
#define OPERAND_MAX  16
#define CALLEE_SAVED (BIT(LSK_REG_BX) | BIT(LSK_REG_BP) | 0xfU << (LSK_REG_R8 + 4))

enum rule_kind {
	RULE_SAVED,	 /* In memory, at the frame's address plus @offset. */
	RULE_FRAME,	 /* The frame's address plus @offset. */
	RULE_REGISTER,	 /* Register @base plus @offset. */
	RULE_EXPRESSION, /* The value of @ops. */
	RULE_INDIRECT,	 /* In memory, at the value of @ops. */
};

struct rule {
	uint8_t kind;
	uint8_t target;
	uint8_t base;
	uint8_t nr_ops;
	int32_t offset;
	const Dwarf_Op *ops; /* The image's. */
};

struct lsk_cfi_row {
	uint32_t kept; /* The registers that the caller has too, unless a rule says otherwise. */
	uint16_t count;
	bool signal;
	bool outermost;
	struct rule frame; /* DWARF's CFA: the stack pointer before the call. */
	struct rule rules[COLUMNS];
};

const struct lsk_cfi_row *const lsk_cfi_at_entry = &(const struct lsk_cfi_row){
	.kept = CALLEE_SAVED,
	.count = 1,
	.frame = { RULE_REGISTER, .base = LSK_REG_SP, .offset = 8 },
	.rules = { { RULE_SAVED, LSK_REG_IP, .offset = -8 } },
};

const struct lsk_cfi_row *const lsk_cfi_by_frame_pointer = &(const struct lsk_cfi_row){
	.count = 2,
	.frame = { RULE_REGISTER, .base = LSK_REG_BP, .offset = 16 },
	.rules = { { RULE_SAVED, LSK_REG_BP, .offset = -16 },
		   { RULE_SAVED, LSK_REG_IP, .offset = -8 } },
};

const struct lsk_cfi_row *const lsk_cfi_outermost =
	&(const struct lsk_cfi_row){ .outermost = true };

/* LSK_REGS, which is never valid, stands for the registers that a snapshot lacks. */
static unsigned int column_register(uint64_t column)
{
	static const uint8_t first[] = { LSK_REG_AX, LSK_REG_DX, LSK_REG_CX, LSK_REG_BX,
					 LSK_REG_SI, LSK_REG_DI, LSK_REG_BP, LSK_REG_SP };

	if (column < LSK_ARRAY_SIZE(first))
		return first[column];
	if (column < COLUMNS - 1)
		return LSK_REG_R8 + column - LSK_ARRAY_SIZE(first);
	return column == COLUMNS - 1 ? LSK_REG_IP : LSK_REGS;
}

/* libdw gives every rule as an expression. The common ones point into our stack, so they are converted. */
static bool rule_compile(struct rule *rule, const Dwarf_Op *ops, size_t count, bool is_value)
{
	int64_t offset = 0;

	if (count && ops[count - 1].atom == DW_OP_stack_value) {
		is_value = true;
		count--;
	}
	if (count == 1 && (ops->atom == DW_OP_regx || (ops->atom == DW_OP_bregx && is_value))) {
		rule->kind = RULE_REGISTER;
		rule->base = column_register(ops->number);
		offset = ops->atom == DW_OP_bregx ? ops->number2 : 0;
	} else if (count && ops->atom == DW_OP_call_frame_cfa &&
		   (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		rule->kind = is_value ? RULE_FRAME : RULE_SAVED;
		offset = count == 2 ? ops[1].number : 0;
	} else {
		rule->kind = is_value ? RULE_EXPRESSION : RULE_INDIRECT;
		rule->ops = ops;
		rule->nr_ops = count;
	}
	rule->offset = offset;
	return count && count <= UINT8_MAX && rule->offset == offset;
}

static bool row_compile(struct lsk_cfi_row *row, Dwarf_Frame *frame)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	if (dwarf_frame_info(frame, NULL, NULL, &row->signal) != COLUMNS - 1 ||
	    dwarf_frame_cfa(frame, &ops, &count) || !rule_compile(&row->frame, ops, count, true))
		return false;
	/* Whatever libdw says of them without a rule: up to 0.188 it takes %rbx to be lost. */
	row->kept = CALLEE_SAVED;

	for (int column = 0; column < COLUMNS; column++) {
		struct rule *rule = &row->rules[row->count];

		if (dwarf_frame_register(frame, column, space, &ops, &count))
			return false;
		if (!count)
			continue;
		rule->target = column_register(column);
		if (!rule_compile(rule, ops, count, false))
			return false;
		row->count++;
	}
	return true;
}

static bool return_address_is_undefined(Dwarf_Frame *frame)
{
	Dwarf_Op space[3], *rule;
	size_t length;

	/* An empty rule is "undefined" if it points at @space, and "same value" if it is NULL. */
	return !dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), space, &rule,
				     &length) &&
	       !length && rule;
}

static const struct lsk_cfi_row *row_intern(struct lsk_intern *rows, const struct lsk_cfi_row *row)
{
	size_t size = (const char *)&row->rules[row->count] - (const char *)row;

	return (const void *)lsk_intern(rows, row, size)->bytes;
}

const struct lsk_cfi_row *lsk_cfi_find(struct lsk_intern *rows, struct lsk_image *image,
				       uint64_t address)
{
	Dwarf_Frame *frame = lsk_image_frame(image, address);
	const struct lsk_cfi_row *found = NULL;
	struct lsk_cfi_row row = { 0 };

	if (!frame)
		return NULL;
	if (return_address_is_undefined(frame))
		found = lsk_cfi_outermost;
	else if (row_compile(&row, frame))
		found = row_intern(rows, &row);
	free(frame);
	return found;
}

const struct lsk_cfi_row *lsk_cfi_infer(struct lsk_intern *rows, const struct lsk_image *image,
					uint64_t address)
{
	struct lsk_cfi_row row = *lsk_cfi_at_entry;
	struct lsk_epilogue epilogue;

	if (!lsk_epilogue_find(&epilogue, image, address))
		return NULL;
	row.kept = epilogue.keeps_bp ? BIT(LSK_REG_BP) : 0;
	row.frame.base = epilogue.return_address.base == LSK_PLACE_BP ? LSK_REG_BP : LSK_REG_SP;
	row.frame.offset += epilogue.return_address.offset;
	if (!epilogue.keeps_bp && epilogue.saved_bp.base == epilogue.return_address.base)
		row.rules[row.count++] =
			(struct rule){ RULE_SAVED, LSK_REG_BP,
				       .offset = epilogue.saved_bp.offset - row.frame.offset };
	return row_intern(rows, &row);
}

bool lsk_cfi_is_outermost(const struct lsk_cfi_row *row)
{
	return row && row->outermost;
}

bool lsk_cfi_is_signal(const struct lsk_cfi_row *row)
{
	return row && row->signal;
}

static bool register_read(const struct lsk_cfi_cursor *cursor, unsigned int number, uint64_t *value)
{
	if (number >= LSK_REGS || !(cursor->valid & BIT(number)))
		return false;
	*value = cursor->registers[number];
	return true;
}

static bool memory_read(const struct lsk_cfi_cursor *cursor, uint64_t address, uint64_t *value)
{
	const struct lsk_user_snapshot *snapshot = cursor->snapshot;
	uint64_t offset = address - snapshot->registers[LSK_REG_SP];

	if (offset < snapshot->size && snapshot->size - offset >= sizeof(*value))
		memcpy(value, snapshot->stack + offset, sizeof(*value));
	else if (-offset <= snapshot->below_size && -offset >= sizeof(*value))
		memcpy(value, snapshot->below + (snapshot->below_size + offset), sizeof(*value));
	else
		return false;
	return true;
}

static bool operand_read(const struct lsk_cfi_cursor *cursor, const Dwarf_Op *op, uint64_t frame,
			 uint64_t *value)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		if (!register_read(cursor, column_register(op->atom - DW_OP_breg0), value))
			return false;
		*value += op->number;
	} else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		*value = op->atom - DW_OP_lit0;
	} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
		*value = op->number;
	} else if (op->atom == DW_OP_call_frame_cfa) {
		*value = frame;
	} else {
		return false;
	}
	return true;
}

static bool operator_apply(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* As much of DWARF as PLTs, signal frames, realigned stacks and OpenSSL's assembly use. */
static bool expression_run(const struct lsk_cfi_cursor *cursor, const struct rule *rule,
			   uint64_t frame, uint64_t *value)
{
	uint64_t stack[OPERAND_MAX];
	size_t depth = 0;

	for (const Dwarf_Op *op = rule->ops; op < rule->ops + rule->nr_ops; op++) {
		if (depth < OPERAND_MAX && operand_read(cursor, op, frame, &stack[depth])) {
			depth++;
		} else if (depth && op->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += op->number;
		} else if (depth && op->atom == DW_OP_deref) {
			if (!memory_read(cursor, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if ((depth && op->atom == DW_OP_drop) ||
			   (depth > 1 &&
			    operator_apply(op->atom, &stack[depth - 2], stack[depth - 1]))) {
			depth--;
		} else {
			return false;
		}
	}
	if (depth)
		*value = stack[depth - 1];
	return depth;
}

static bool rule_apply(const struct lsk_cfi_cursor *cursor, const struct rule *rule, uint64_t frame,
		       uint64_t *value)
{
	uint64_t address = frame + rule->offset;

	if (rule->kind == RULE_REGISTER) {
		if (!register_read(cursor, rule->base, value))
			return false;
		*value += rule->offset;
		return true;
	}
	if (rule->ops && !expression_run(cursor, rule, frame, &address))
		return false;
	if (rule->kind == RULE_FRAME || rule->kind == RULE_EXPRESSION) {
		*value = address;
		return true;
	}
	/* Unwind tables do not record that an epilogue has popped a register. */
	if (cursor->interrupted && address < cursor->registers[LSK_REG_SP] &&
	    rule->target != LSK_REG_IP)
		return register_read(cursor, rule->target, value);
	return memory_read(cursor, address, value);
}

bool lsk_cfi_begin(struct lsk_cfi_cursor *cursor, const struct lsk_user_snapshot *snapshot)
{
	cursor->snapshot = snapshot;
	cursor->valid = snapshot->valid;
	cursor->interrupted = true;
	memcpy(cursor->registers, snapshot->registers, sizeof(cursor->registers));
	return (snapshot->valid & BIT(LSK_REG_IP)) && (snapshot->valid & BIT(LSK_REG_SP));
}

bool lsk_cfi_step(struct lsk_cfi_cursor *cursor, const struct lsk_cfi_row *row)
{
	uint64_t frame, values[COLUMNS], sp = cursor->registers[LSK_REG_SP];
	uint32_t valid;

	if (!row || row->outermost || !rule_apply(cursor, &row->frame, 0, &frame)) {
		cursor->valid = 0;
		return false;
	}
	valid = (cursor->valid & row->kept) | BIT(LSK_REG_SP);
	for (size_t i = 0; i < row->count; i++) {
		values[i] = 0;
		if (rule_apply(cursor, &row->rules[i], frame, &values[i]))
			valid |= BIT(row->rules[i].target);
		else
			valid &= ~BIT(row->rules[i].target);
	}

	cursor->registers[LSK_REG_SP] = frame;
	for (size_t i = 0; i < row->count; i++)
		cursor->registers[row->rules[i].target] = values[i];
	cursor->valid = valid;

	/* vfork() has its return address in a register, and a signal may have a stack of its own. */
	if (!row->signal && cursor->registers[LSK_REG_SP] < sp + !cursor->interrupted)
		return false;
	cursor->interrupted = row->signal;
	return (valid & BIT(LSK_REG_IP)) && (valid & BIT(LSK_REG_SP));
}

uint64_t lsk_cfi_stack_pointer(const struct lsk_cfi_cursor *cursor)
{
	return cursor->valid & BIT(LSK_REG_SP) ? cursor->registers[LSK_REG_SP] : 0;
}

void lsk_cfi_set_caller(struct lsk_cfi_cursor *cursor, uint64_t return_address)
{
	cursor->registers[LSK_REG_IP] = return_address;
	cursor->valid |= BIT(LSK_REG_IP);
	cursor->interrupted = false;
}
