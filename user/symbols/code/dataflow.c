// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/dataflow.h"

#include <fnmatch.h>

#include "base/containers/map.h"

#define GENERAL_REGISTERS 16
#define FLAGS		  (LSK_DATAFLOW_REGISTERS - 1)
#define LOAD_CYCLES	  4
/* rbx, rsp, rbp and r12 to r15. */
#define CALLEE_SAVED 0xf038

/* Small, so that adding to it in 32 bits does not wrap. */
static uint64_t bits_mix(uint64_t a, uint64_t b)
{
	return lsk_hash_u64(lsk_hash_u64(a) + b) & 0xffffff;
}

void lsk_dataflow_init(struct lsk_dataflow *flow, uint64_t seed, const uint64_t *registers)
{
	*flow = (struct lsk_dataflow){ .seed = seed };
	for (size_t i = 0; i < LSK_DATAFLOW_REGISTERS; i++)
		flow->registers[i].bits =
			registers && i < GENERAL_REGISTERS ? registers[i] : bits_mix(seed, i);
}

void lsk_dataflow_free(struct lsk_dataflow *flow)
{
	lsk_vec_free(&flow->stores);
}

/* NULL for one that is not followed. */
static struct lsk_value *register_find(struct lsk_dataflow *flow, ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_FLAGS)
		return &flow->registers[FLAGS];
	if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64)
		return &flow->registers[ZydisRegisterGetId(whole)];
	if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM)
		return &flow->registers[GENERAL_REGISTERS + ZydisRegisterGetId(whole)];
	return NULL;
}

static struct lsk_value register_read(struct lsk_dataflow *flow, ZydisRegister name)
{
	const struct lsk_value *value = register_find(flow, name);

	return value ? *value : (struct lsk_value){ 0 };
}

static void value_depend(struct lsk_value *value, const struct lsk_value *input)
{
	value->loads = LSK_MAX(value->loads, input->loads);
	if (input->ready < value->ready)
		return;
	value->ready = input->ready;
	value->latency = input->latency;
	value->mnemonic = input->mnemonic;
}

static void value_delay(struct lsk_value *value, unsigned int cycles, ZydisMnemonic mnemonic)
{
	value->ready += cycles;
	if (cycles <= value->latency)
		return;
	value->latency = cycles;
	value->mnemonic = mnemonic;
}

static struct lsk_value address_work_out(struct lsk_dataflow *flow,
					 const ZydisDecodedOperand *operand, uint64_t next)
{
	struct lsk_value address = register_read(flow, operand->mem.base);
	const struct lsk_value index = register_read(flow, operand->mem.index);

	address.bits += index.bits * operand->mem.scale + operand->mem.disp.value;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		address.bits += next;
	value_depend(&address, &index);
	return address;
}

static struct lsk_value memory_read(const struct lsk_dataflow *flow, struct lsk_value address)
{
	struct lsk_value value = address;

	for (size_t i = flow->stores.count; i--;) {
		if (flow->stores.items[i].address == address.bits)
			return flow->stores.items[i].value;
	}
	value.bits = bits_mix(flow->seed, address.bits);
	value.loads++;
	value_delay(&value, LOAD_CYCLES, ZYDIS_MNEMONIC_INVALID);
	return value;
}

static bool mnemonic_is(const struct lsk_decoded *instruction, const char *pattern)
{
	return !fnmatch(pattern, ZydisMnemonicGetString(instruction->is.mnemonic), FNM_EXTMATCH);
}

bool lsk_instruction_divides(const struct lsk_decoded *instruction)
{
	return mnemonic_is(instruction, "@(?(i)div|?(v)@(div|sqrt)[ps][sd]|f?(i)div*|fsqrt)");
}

/* The least of any recent core. */
static unsigned int instruction_cycles(const struct lsk_decoded *instruction)
{
	if (lsk_instruction_divides(instruction))
		return 10;
	if (mnemonic_is(instruction, "vf?(n)m@(add|sub)*"))
		return 4;
	if (mnemonic_is(instruction, "@(?(i)mul?(x)|crc32|?(v)?(p)mul*|?(v)aes*)"))
		return 3;
	if (mnemonic_is(instruction, "?(v)@(add|sub|cvt*)[ps][sd]"))
		return 2;
	return !mnemonic_is(instruction, "?(v)mov*");
}

/* @inputs are the bits of the operands. False for what is no address arithmetic. */
static bool bits_work_out(const struct lsk_decoded *instruction, const uint64_t *inputs,
			  uint64_t *bits)
{
	switch (instruction->is.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_LEA:
		*bits = inputs[1];
		return true;
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		*bits = (int32_t)inputs[1];
		return true;
	case ZYDIS_MNEMONIC_ADD:
		*bits = inputs[0] + inputs[1];
		return true;
	case ZYDIS_MNEMONIC_SUB:
		*bits = inputs[0] - inputs[1];
		return true;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		*bits = inputs[0] + (instruction->is.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
		return true;
	case ZYDIS_MNEMONIC_SHL:
		*bits = inputs[0] << (inputs[1] % 64);
		return true;
	case ZYDIS_MNEMONIC_IMUL:
		*bits = inputs[1] * inputs[instruction->is.operand_count_visible == 3 ? 2 : 0];
		return instruction->is.operand_count_visible > 1;
	default:
		return false;
	}
}

/* Such as "xor %eax, %eax", which waits for nothing. */
static bool instruction_clears(const struct lsk_decoded *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	size_t count = instruction->is.operand_count_visible;

	return count >= 2 && mnemonic_is(instruction, "?(v)?(p)xor*") &&
	       operands[count - 1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[count - 2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[count - 1].reg.value == operands[count - 2].reg.value;
}

static void call_return(struct lsk_dataflow *flow)
{
	for (size_t i = 0; i < LSK_DATAFLOW_REGISTERS; i++) {
		if (i >= GENERAL_REGISTERS || !(CALLEE_SAVED >> i & 1))
			flow->registers[i] =
				(struct lsk_value){ .bits = bits_mix(flow->seed, ~flow->calls++) };
	}
}

static struct lsk_value operand_read(struct lsk_dataflow *flow, const ZydisDecodedOperand *operand,
				     const struct lsk_value *address)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (struct lsk_value){ .bits = operand->imm.value.u };
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_read(flow, operand->reg.value);
	return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? *address : memory_read(flow, *address);
}

static void operand_write(struct lsk_dataflow *flow, const ZydisDecodedOperand *operand,
			  const struct lsk_value *address, struct lsk_value value)
{
	struct lsk_value *target;

	if (operand->size < 64)
		value.bits &= (1ULL << operand->size) - 1;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		lsk_vec_push(&flow->stores, (struct lsk_stored_value){ address->bits, value });
		return;
	}
	target = register_find(flow, operand->reg.value);
	if (target)
		*target = value;
}

static bool operand_is_read(const ZydisDecodedOperand *operand)
{
	return (operand->actions &
		(ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) ||
	       (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN);
}

struct lsk_dataflow_step lsk_dataflow_run(struct lsk_dataflow *flow,
					  const struct lsk_decoded *instruction, uint64_t address)
{
	const ZydisDecodedInstruction *is = &instruction->is;
	struct lsk_value result = { .bits = bits_mix(flow->seed, is->mnemonic) };
	uint64_t inputs[ZYDIS_MAX_OPERAND_COUNT] = { 0 }, bits;
	struct lsk_dataflow_step step = { 0 };

	if (is->mnemonic == ZYDIS_MNEMONIC_CALL)
		call_return(flow);
	if (is->mnemonic == ZYDIS_MNEMONIC_CALL || is->mnemonic == ZYDIS_MNEMONIC_NOP)
		return step;

	for (size_t i = 0; i < is->operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		struct lsk_value input;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			step.address = address_work_out(flow, operand, address + is->length);
			step.accesses_memory = operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
		}
		if (!operand_is_read(operand))
			continue;
		input = operand_read(flow, operand, &step.address);
		inputs[i] = input.bits;
		result.bits = bits_mix(result.bits, input.bits);
		value_depend(&result, &input);
	}
	value_delay(&result, instruction_cycles(instruction), is->mnemonic);
	if (bits_work_out(instruction, inputs, &bits))
		result.bits = bits;
	if (instruction_clears(instruction))
		result = (struct lsk_value){ 0 };

	for (size_t i = 0; i < is->operand_count; i++) {
		if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			operand_write(flow, &instruction->operands[i], &step.address, result);
	}
	step.last_operand = is->operand_count_visible ? inputs[is->operand_count_visible - 1] : 0;
	return step;
}
