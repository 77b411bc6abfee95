// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/transfer.h"

#include <fnmatch.h>

#include "symbols/code/decoded.h"
#include "symbols/elf/die.h"

#define WORD_BYTES 8
/* rax, rcx, rdx, rsi, rdi and r8 to r11. */
#define CALLER_SAVED 0x0fc7
/* The low bits of a pointer that programs use for flags. */
#define TAG_MASK 15
/* Below this, no program is loaded. */
#define STATIC_ADDRESS_MIN 0x10000

/* A quarter of the size of all that Zydis gives. */
struct lsk_operation {
	uint64_t address;
	uint64_t target; /* Of a direct branch, else 0. */
	ZydisMnemonic mnemonic;
	uint8_t length;
	uint8_t operand_count;
	uint8_t operand_count_visible;
	bool is_cmov;
	ZydisDecodedOperand operands[];
};

struct step {
	struct lsk_transfer_context *context;
	struct lsk_register_state *state;
	const struct lsk_operation *operation;
};

const struct lsk_operation *lsk_operation_read(struct lsk_transfer_context *context,
					       uint64_t address)
{
	struct lsk_operation *operation;
	struct lsk_decoded decoded;
	const ZydisDecodedInstruction *is = &decoded.is;
	size_t operands_size;

	if (!lsk_code_decode_operands(context->image, address, &decoded))
		return NULL;
	operands_size = is->operand_count * sizeof(*decoded.operands);
	operation = lsk_arena_take(&context->operations, sizeof(*operation) + operands_size);
	*operation = (struct lsk_operation){
		.address = address,
		.target = is->raw.imm[0].is_relative ?
				  address + is->length + is->raw.imm[0].value.s :
				  0,
		.mnemonic = is->mnemonic,
		.length = is->length,
		.operand_count = is->operand_count,
		.operand_count_visible = is->operand_count_visible,
		.is_cmov = is->meta.category == ZYDIS_CATEGORY_CMOV,
	};
	memcpy(operation->operands, decoded.operands, operands_size);
	return operation;
}

/* NULL unless it is all or part of a general register. */
static struct lsk_tracked *register_find(const struct step *step, ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64)
		return NULL;
	return &step->state->registers[ZydisRegisterGetId(whole)];
}

/* What was added to an index in 32 bits is no part of an address. */
static struct lsk_tracked value_narrow(struct lsk_tracked value, unsigned int bits)
{
	if (bits == 64)
		return value;
	if (bits != 32 || value.origin != LSK_ORIGIN_INTEGER || value.at.stride == 1)
		return LSK_TRACKED_UNKNOWN;
	return value;
}

static struct lsk_tracked register_read(const struct step *step, ZydisRegister name)
{
	const struct lsk_tracked *value = register_find(step, name);

	if (name == ZYDIS_REGISTER_NONE)
		return LSK_TRACKED(INTEGER, 0, 0);
	if (name == ZYDIS_REGISTER_RIP)
		return LSK_TRACKED(STATIC, step->operation->address + step->operation->length, 0);
	return value ? value_narrow(*value,
				    ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name)) :
		       LSK_TRACKED_UNKNOWN;
}

static bool operand_is_thread_local(const ZydisDecodedOperand *operand)
{
	return operand->mem.segment == ZYDIS_REGISTER_FS ||
	       operand->mem.segment == ZYDIS_REGISTER_GS;
}

static struct lsk_tracked address_read(const struct step *step, const ZydisDecodedOperand *operand)
{
	struct lsk_tracked base = register_read(step, operand->mem.base);
	struct lsk_tracked index = register_read(step, operand->mem.index);
	struct lsk_tracked sum;

	if (operand_is_thread_local(operand))
		return LSK_TRACKED_UNKNOWN;
	if (operand->mem.base == operand->mem.index)
		sum = lsk_tracked_multiply(base, operand->mem.scale + 1);
	else
		sum = lsk_tracked_add(base, lsk_tracked_multiply(index, operand->mem.scale ?: 1));
	return lsk_tracked_add(sum, LSK_TRACKED(INTEGER, operand->mem.disp.value, 0));
}

static struct lsk_tracked frame_resolve(const struct step *step, struct lsk_tracked address)
{
	struct lsk_tracked found = address;

	lsk_vec_for_each(location, &step->context->locations.in_memory) {
		struct lsk_tracked base = LSK_TRACKED(FRAME, 0, 0);
		struct lsk_pointer pointer = location->pointer;
		uint64_t within;

		if (step->operation->address < location->start ||
		    step->operation->address >= location->end)
			continue;
		if (location->reg != LSK_LOCATION_CFA)
			base = step->state->registers[location->reg];
		within = (uint64_t)address.at.offset - base.at.offset - location->addend;
		if (base.origin != LSK_ORIGIN_FRAME || base.at.stride || within >= location->size)
			continue;
		pointer.offset += within;
		pointer.stride = address.at.stride;
		found = lsk_tracked_refine(found, pointer);
	}
	return found;
}

static struct lsk_tracked static_resolve(const struct step *step, struct lsk_tracked address)
{
	struct lsk_transfer_context *context = step->context;
	const struct lsk_static_variable *variable = NULL;

	/* Constants have no variables, and looking for one would read every unit. */
	if (context->index &&
	    (lsk_image_is_writable(context->image, address.at.offset) || address.at.stride))
		variable = lsk_die_index_find_static(context->index, address.at.offset);
	if (!variable)
		return address;
	address.origin = LSK_ORIGIN_TYPED;
	address.at.offset -= variable->address;
	address.at.type = lsk_types_get(context->types, context->index, variable->type);
	/* An index that does not begin at 0 moves an array's address into the variable before it. */
	if (address.at.stride && address.at.type->kind != LSK_TYPE_ARRAY &&
	    !lsk_type_has_members(address.at.type))
		return LSK_TRACKED(STATIC, 0, 1);
	return address;
}

/*
 * container_of() and a cast to a subclass lead out of an object, and the compiler often drops the
 * variable that they give. The innermost one in scope that fits is taken for it.
 */
static struct lsk_tracked typed_resolve(const struct step *step, struct lsk_tracked address)
{
	const struct lsk_variable_locations *locations = &step->context->locations;
	const struct lsk_pointer *at = &address.at;

	if (at->type->kind != LSK_TYPE_STRUCT || at->stride || at->item ||
	    (uint64_t)at->offset < at->type->size)
		return address;
	for (size_t i = locations->optimized_out.count; i--;) {
		const struct lsk_variable_location *variable = &locations->optimized_out.items[i];

		if (step->operation->address >= variable->start &&
		    step->operation->address < variable->end &&
		    lsk_pointer_widen(&address.at, variable->pointer.type))
			break;
	}
	return address;
}

static struct lsk_tracked address_resolve(const struct step *step, struct lsk_tracked address)
{
	if (address.origin == LSK_ORIGIN_INTEGER && step->context->has_fixed_addresses &&
	    (uint64_t)address.at.offset + STATIC_ADDRESS_MIN >= 2 * STATIC_ADDRESS_MIN &&
	    lsk_image_is_loaded(step->context->image, address.at.offset))
		address.origin = LSK_ORIGIN_STATIC;
	if (address.origin == LSK_ORIGIN_FRAME)
		return frame_resolve(step, address);
	if (address.origin == LSK_ORIGIN_TYPED)
		return typed_resolve(step, address);
	return address.origin == LSK_ORIGIN_STATIC ? static_resolve(step, address) : address;
}

static struct lsk_tracked word_load(const struct step *step, struct lsk_tracked address)
{
	struct lsk_tracked value = LSK_TRACKED_UNKNOWN;
	struct lsk_member_path path;

	if (address.origin == LSK_ORIGIN_FRAME && !address.at.stride)
		value = lsk_register_state_load(step->state, address.at.offset);
	address = address_resolve(step, address);
	if (address.origin == LSK_ORIGIN_TYPED && lsk_pointer_follow(&path, address.at) &&
	    path.loaded.type)
		value = lsk_tracked_refine(value, path.loaded);
	return value;
}

static struct lsk_tracked operand_read(const struct step *step, int i)
{
	const ZydisDecodedOperand *operand = &step->operation->operands[i];

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return LSK_TRACKED(INTEGER, operand->imm.value.s, 0);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_read(step, operand->reg.value);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64)
		return word_load(step, address_read(step, operand));
	return LSK_TRACKED_UNKNOWN;
}

/* After it is aligned, or by alloca(), the stack is at a distance from the frame that nothing has. */
static struct lsk_tracked stack_realign(const struct step *step)
{
	return LSK_TRACKED(FRAME,
			   -(int64_t)((step->operation->address & 0xffffff) + 1) * (1LL << 32), 0);
}

static void operand_write(struct step *step, int i, struct lsk_tracked value)
{
	const ZydisDecodedOperand *operand = &step->operation->operands[i];
	struct lsk_tracked *target, address;

	value = value_narrow(value, operand->size);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		address = address_read(step, operand);
		if (address.origin == LSK_ORIGIN_FRAME && !address.at.stride)
			lsk_register_state_store(step->state, address.at.offset, operand->size / 8,
						 value);
		return;
	}
	target = register_find(step, operand->reg.value);
	if (target == &step->state->registers[LSK_REG_SP] &&
	    (value.origin != LSK_ORIGIN_FRAME || value.at.stride))
		value = stack_realign(step);
	if (target)
		*target = value;
}

static bool name_never_returns(const char *name)
{
	static const char *const patterns[] = {
		"abort",	   "exit",	     "_exit",	    "__assert_fail",
		"__*_chk_fail",	   "_Unwind_Resume", "__cxa_throw", "__cxa_rethrow",
		"_ZSt*__throw_*",  "*longjmp*",	     "__cxa_bad_*", "__cxa_throw_*",
		"_ZSt9terminatev",
	};

	for (size_t i = 0; name && i < LSK_ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], name, 0))
			return true;
	}
	return false;
}

/* A compiler that sees the callee may leave values in any register that it does not use. */
static bool call_run(struct step *step)
{
	struct lsk_transfer_context *context = step->context;
	uint64_t target = step->operation->target;
	const struct lsk_extent *callee =
		target ? lsk_symtab_find(&context->image->symtab, target) : NULL;
	unsigned int lost =
		callee && !callee->stub ? 1U << LSK_REG_AX | 1U << LSK_REG_DX : CALLER_SAVED;
	const struct lsk_type *result;
	Dwarf_Die die;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(step->state->registers); i++) {
		if (lost >> i & 1)
			step->state->registers[i] = LSK_TRACKED_UNKNOWN;
	}
	if (!callee || callee->stub || !lsk_debug_info_function(context->index->info, target, &die))
		return !callee || !name_never_returns(callee->name);
	result = lsk_types_get_of(context->types, context->index, die);
	if (result->kind == LSK_TYPE_POINTER && result->target->kind != LSK_TYPE_VOID)
		step->state->registers[LSK_REG_AX] =
			(struct lsk_tracked){ LSK_ORIGIN_TYPED, { .type = result->target } };
	return !dwarf_hasattr_integrate(&die, DW_AT_noreturn);
}

static void push_run(struct step *step)
{
	struct lsk_tracked *top = &step->state->registers[LSK_REG_SP];
	struct lsk_tracked value = operand_read(step, 0);

	top->at.offset -= WORD_BYTES;
	lsk_register_state_store(step->state, top->at.offset, WORD_BYTES, value);
}

static struct lsk_tracked pop_run(struct step *step)
{
	struct lsk_tracked *top = &step->state->registers[LSK_REG_SP];
	struct lsk_tracked value = lsk_register_state_load(step->state, top->at.offset);

	top->at.offset += WORD_BYTES;
	return value;
}

static bool value_is_constant(struct lsk_tracked value)
{
	return value.origin == LSK_ORIGIN_INTEGER && !value.at.stride;
}

static struct lsk_tracked mask_apply(struct lsk_tracked value, struct lsk_tracked mask)
{
	uint64_t bits = mask.at.offset;

	if (value.origin == LSK_ORIGIN_INTEGER && !value_is_constant(mask)) {
		/* A sum of multiples of a power of two, masked, is one still. */
		bits = value.at.stride | value.at.offset;
		return LSK_TRACKED(INTEGER, 0, (bits & -bits) ?: 1);
	}
	if (!value_is_constant(mask))
		return LSK_TRACKED_UNKNOWN;
	if (value.origin == LSK_ORIGIN_TYPED && ~bits <= TAG_MASK)
		return value;
	return LSK_TRACKED(INTEGER, 0, bits & -bits);
}

static struct lsk_tracked product_make(struct lsk_tracked a, struct lsk_tracked b)
{
	if (value_is_constant(b))
		return lsk_tracked_multiply(a, b.at.offset);
	if (value_is_constant(a))
		return lsk_tracked_multiply(b, a.at.offset);
	/* A multiple of an item's size, times any count. */
	if (a.origin == LSK_ORIGIN_INTEGER && !a.at.offset && a.at.stride > 1)
		return a;
	return b.origin == LSK_ORIGIN_INTEGER && !b.at.offset ? b : LSK_TRACKED_UNKNOWN;
}

/* Where the bits cannot carry, compilers write an addition so. */
static struct lsk_tracked bits_set(struct lsk_tracked value, struct lsk_tracked bits)
{
	uint64_t low = value.at.stride | value.at.offset;

	if (value.origin == LSK_ORIGIN_INTEGER && value_is_constant(bits) &&
	    (uint64_t)bits.at.offset < (low & -low))
		return lsk_tracked_add(value, bits);
	return LSK_TRACKED_UNKNOWN;
}

/* False for an instruction whose result is not followed. */
static bool result_find(struct step *step, struct lsk_tracked *result)
{
	const struct lsk_operation *is = step->operation;
	const ZydisDecodedOperand *operands = step->operation->operands;
	bool is_of_itself = is->operand_count_visible == 2 &&
			    operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			    operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			    operands[0].reg.value == operands[1].reg.value;

	switch (is->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		*result = operand_read(step, 1);
		return true;
	case ZYDIS_MNEMONIC_LEA:
		*result = address_read(step, &operands[1]);
		return true;
	case ZYDIS_MNEMONIC_ADD:
		*result = is_of_itself ?
				  lsk_tracked_multiply(operand_read(step, 0), 2) :
				  lsk_tracked_add(operand_read(step, 0), operand_read(step, 1));
		return true;
	case ZYDIS_MNEMONIC_SUB:
		*result = lsk_tracked_subtract(operand_read(step, 0), operand_read(step, 1));
		return true;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		*result = lsk_tracked_add(
			operand_read(step, 0),
			LSK_TRACKED(INTEGER, is->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1, 0));
		return true;
	case ZYDIS_MNEMONIC_NEG:
		*result = lsk_tracked_multiply(operand_read(step, 0), -1);
		return true;
	case ZYDIS_MNEMONIC_SHL:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		*result = lsk_tracked_multiply(operand_read(step, 0),
					       1LL << LSK_MIN(operands[1].imm.value.u, 62));
		return true;
	case ZYDIS_MNEMONIC_IMUL:
		if (is->operand_count_visible < 2)
			return false;
		*result = product_make(operand_read(step, is->operand_count_visible - 2),
				       operand_read(step, is->operand_count_visible - 1));
		return true;
	case ZYDIS_MNEMONIC_AND:
		*result = mask_apply(operand_read(step, 0), operand_read(step, 1));
		return true;
	case ZYDIS_MNEMONIC_OR:
		*result = bits_set(operand_read(step, 0), operand_read(step, 1));
		return true;
	case ZYDIS_MNEMONIC_XOR:
		*result = LSK_TRACKED(INTEGER, 0, 0);
		return is_of_itself;
	case ZYDIS_MNEMONIC_POP:
		*result = pop_run(step);
		return true;
	default:
		if (!is->is_cmov)
			return false;
		*result = lsk_tracked_join(operand_read(step, 0), operand_read(step, 1));
		return true;
	}
}

static void exchange_run(struct step *step)
{
	struct lsk_tracked first = operand_read(step, 0), second = operand_read(step, 1);
	bool is_first_memory = step->operation->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;

	/* The register may be part of the address. */
	operand_write(step, !is_first_memory, is_first_memory ? second : first);
	operand_write(step, is_first_memory, is_first_memory ? first : second);
}

static bool operand_is_access(const struct step *step, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
	       step->operation->mnemonic != ZYDIS_MNEMONIC_NOP;
}

/* The operands that are written in the instruction come first. */
static void accesses_find(const struct step *step, struct lsk_memory_operands *accesses)
{
	static const ZydisOperandActions actions[] = { ZYDIS_OPERAND_ACTION_MASK_READ,
						       ZYDIS_OPERAND_ACTION_MASK_WRITE };

	*accesses = (struct lsk_memory_operands){ 0 };
	for (int i = 0; i < step->operation->operand_count; i++) {
		const ZydisDecodedOperand *operand = &step->operation->operands[i];
		bool is_push = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
			       operand->mem.segment == ZYDIS_REGISTER_SS;

		for (int store = 0; store < 2 && operand_is_access(step, operand); store++) {
			if (accesses->has[store] || !(operand->actions & actions[store]))
				continue;
			accesses->has[store] = true;
			accesses->is_thread_local[store] = operand_is_thread_local(operand);
			accesses->address[store] =
				is_push ? LSK_TRACKED(FRAME, 0, 0) :
					  address_resolve(step, address_read(step, operand));
		}
	}
}

static void results_forget(struct step *step)
{
	for (int i = step->operation->operand_count; i--;) {
		const ZydisDecodedOperand *operand = &step->operation->operands[i];

		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			operand_write(step, i, LSK_TRACKED_UNKNOWN);
	}
}

bool lsk_transfer_run(struct lsk_transfer_context *context, struct lsk_register_state *state,
		      const struct lsk_operation *operation, struct lsk_memory_operands *operands)
{
	struct step step = { context, state, operation };
	struct lsk_tracked result;

	if (operands)
		accesses_find(&step, operands);
	switch (operation->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return call_run(&step);
	case ZYDIS_MNEMONIC_PUSH:
		push_run(&step);
		break;
	case ZYDIS_MNEMONIC_XCHG:
		exchange_run(&step);
		break;
	case ZYDIS_MNEMONIC_CMPXCHG:
		state->registers[LSK_REG_AX] = operand_read(&step, 0);
		break;
	default:
		if (result_find(&step, &result))
			operand_write(&step, 0, result);
		else
			results_forget(&step);
	}
	return true;
}

void lsk_transfer_find_accesses(const struct lsk_image *image, uint64_t address,
				struct lsk_memory_operands *operands)
{
	struct lsk_transfer_context context = { .image = image };
	struct lsk_register_state state = { 0 };
	struct step step = { &context, &state, lsk_operation_read(&context, address) };

	*operands = (struct lsk_memory_operands){ 0 };
	lsk_register_state_init(&state, 0);
	if (step.operation)
		accesses_find(&step, operands);
	lsk_arena_free(&context.operations);
}
