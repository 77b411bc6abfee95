// SPDX-License-Identifier: GPL-2.0
/* What kind of instruction this is, and what it costs when nothing misses. */

#include <string.h>

#include <Zydis/Zydis.h>

#include "model.h"

/* An instruction of more uops comes from the microcode sequencer. */
#define MAX_DECODED_UOPS 4

#define MOV_TO_CR 0x22

static bool bytes_decode(ZydisDecodedInstruction *decoded, const uint8_t *bytes, size_t length)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, length, decoded)) &&
	    decoded->length == length)
		return true;

	/* QEMU does not tell the mode, but it does tell the length. */
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, length, decoded));
}

static enum lsk_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	const ZydisInstructionAttributes repeats =
		ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
	bool direct = decoded->raw.imm[0].is_relative;

	if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return LSK_KIND_FAR;

	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return LSK_KIND_COND;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? LSK_KIND_JUMP : LSK_KIND_JUMP_INDIRECT;
	case ZYDIS_CATEGORY_CALL:
		return direct ? LSK_KIND_CALL : LSK_KIND_CALL_INDIRECT;
	case ZYDIS_CATEGORY_RET:
		return decoded->mnemonic == ZYDIS_MNEMONIC_RET ? LSK_KIND_RETURN : LSK_KIND_FAR;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
		return LSK_KIND_FAR;
	case ZYDIS_CATEGORY_INTERRUPT:
		return LSK_KIND_INT;
	case ZYDIS_CATEGORY_STRINGOP:
	case ZYDIS_CATEGORY_IOSTRINGOP:
		return decoded->attributes & repeats ? LSK_KIND_REP : LSK_KIND_PLAIN;
	default:
		return LSK_KIND_PLAIN;
	}
}

/*
 * There is no scheduler, so a slow instruction stalls as if the next one needed its result. The
 * core relies on a stall for every instruction of several uops.
 */
static struct lsk_cost cost_of(const ZydisDecodedInstruction *decoded, enum lsk_kind kind)
{
	if (kind == LSK_KIND_FAR || kind == LSK_KIND_INT)
		return (struct lsk_cost){ .uops = 30, .stall = 30 };
	if (kind == LSK_KIND_REP || decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return (struct lsk_cost){ .uops = 8, .stall = 16 };

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return (struct lsk_cost){ .uops = 4, .stall = 14, .divider = 14 };
	case ZYDIS_MNEMONIC_DIVSS:
	case ZYDIS_MNEMONIC_DIVSD:
	case ZYDIS_MNEMONIC_DIVPS:
	case ZYDIS_MNEMONIC_DIVPD:
	case ZYDIS_MNEMONIC_VDIVSS:
	case ZYDIS_MNEMONIC_VDIVSD:
	case ZYDIS_MNEMONIC_VDIVPS:
	case ZYDIS_MNEMONIC_VDIVPD:
	case ZYDIS_MNEMONIC_SQRTSS:
	case ZYDIS_MNEMONIC_SQRTSD:
	case ZYDIS_MNEMONIC_SQRTPS:
	case ZYDIS_MNEMONIC_SQRTPD:
	case ZYDIS_MNEMONIC_VSQRTSS:
	case ZYDIS_MNEMONIC_VSQRTSD:
	case ZYDIS_MNEMONIC_VSQRTPS:
	case ZYDIS_MNEMONIC_VSQRTPD:
		return (struct lsk_cost){ .uops = 1, .stall = 13, .divider = 13 };
	case ZYDIS_MNEMONIC_MUL:
	case ZYDIS_MNEMONIC_IMUL:
		return (struct lsk_cost){ .uops = 1, .stall = 1 };
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
	case ZYDIS_MNEMONIC_RDPMC:
	case ZYDIS_MNEMONIC_PAUSE:
	case ZYDIS_MNEMONIC_MFENCE:
		return (struct lsk_cost){ .uops = 10, .stall = 25 };
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_RDMSR:
	case ZYDIS_MNEMONIC_WRMSR:
		return (struct lsk_cost){ .uops = 30, .stall = 90 };
	default:
		return (struct lsk_cost){ .uops = 1 };
	}
}

/* SSE and AVX arithmetic, which their names tell: an operation, then S or P, then S or D. */
static void arithmetic_add(struct lsk_cost *total, const ZydisDecodedInstruction *decoded)
{
	static const char *const operations[] = { "add",   "sub",    "mul",   "div",
						  "min",   "max",    "sqrt",  "fmadd",
						  "fmsub", "fnmadd", "fnmsub" };
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);
	const char *form = name + strlen(name) - 2;
	bool packed = form[0] == 'p', single = form[1] == 's';
	unsigned int size = !packed ? 0 : decoded->avx.vector_length == 256 ? 2 : 1;

	name += *name == 'v';
	if ((!packed && form[0] != 's') || (!single && form[1] != 'd'))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		unsigned int times = *name == 'f' ? 2 : 1;

		if (strncmp(name, operations[i], strlen(operations[i])) != 0)
			continue;
		total->arithmetic[2 * size + single] += times;
		total->flops += times * (packed ? size * (single ? 4 : 2) : 1);
	}
}

/* Fills in an instruction of a block, and the running totals of the one after it. */
void lsk_insn_decode(struct lsk_insn *insn, const uint8_t *bytes, size_t length)
{
	struct lsk_cost cost = { .uops = 1 };
	struct lsk_cost *total = &insn[1].before;
	ZydisDecodedInstruction decoded;

	insn->length = length;
	*total = insn->before;
	if (bytes_decode(&decoded, bytes, length)) {
		insn->kind = kind_of(&decoded);
		insn->locked = decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK;
		insn->sets_space = decoded.opcode_map == ZYDIS_OPCODE_MAP_0F &&
				   decoded.opcode == MOV_TO_CR && decoded.raw.modrm.reg == 3;
		if (decoded.raw.imm[0].is_relative)
			insn->displacement = decoded.raw.imm[0].value.s;
		cost = cost_of(&decoded, insn->kind);
		arithmetic_add(total, &decoded);
	}
	insn[1].offset = insn->offset + length;

	total->uops += cost.uops;
	total->stall += cost.stall;
	total->divider += cost.divider;
	if (cost.uops > MAX_DECODED_UOPS)
		total->microcode += cost.uops;
	else if (cost.uops > 1)
		total->few += cost.uops;
}

/* The bytes that one access of a REP instruction moves, and whether it writes memory at all. */
unsigned int lsk_insn_element_size(const uint8_t *bytes, size_t length, bool *writes)
{
	enum {
		INS = 0x6c,
		MOVS = 0xa4,
		STOS = 0xaa,
		WIDE = 1
	};
	ZydisDecodedInstruction decoded = { 0 };
	unsigned int opcode;

	bytes_decode(&decoded, bytes, length);
	opcode = decoded.opcode & ~WIDE;
	*writes = opcode == INS || opcode == MOVS || opcode == STOS;
	return decoded.opcode & WIDE ? decoded.operand_width / 8 : 1;
}
