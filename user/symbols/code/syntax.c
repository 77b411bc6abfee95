// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/syntax.h"

#include <fnmatch.h>

#include "symbols/code/decoded.h"

#define TOKENS_BYTES 512

struct spelling {
	const struct lsk_decoded *instruction;
	bool is_att;
	GString *name;
	unsigned int operands; /* How many are shown. */
};

static bool name_is(const struct spelling *spelling, const char *pattern)
{
	return !fnmatch(pattern, spelling->name->str, FNM_EXTMATCH);
}

static char size_letter(unsigned int bits)
{
	return bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q';
}

/* Zydis has the other of each condition's two names. */
static void condition_spell(struct spelling *spelling)
{
	static const char *const conditions[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" }
	};
	GString *name = spelling->name;
	size_t length = name_is(spelling, "j*") ? 1 : name_is(spelling, "set*") ? 3 : 4;

	if (!name_is(spelling, "@(j|set|cmov)*"))
		return;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(conditions); i++) {
		if (strcmp(name->str + length, conditions[i][0]) == 0)
			g_string_append(g_string_truncate(name, length), conditions[i][1]);
	}
}

/* The immediate operand of these is a part of the name. */
static void predicate_spell(struct spelling *spelling)
{
	static const char *const of_reals[] = {
		"eq",	 "lt",	   "le",     "unord",	 "neq",	   "nlt",    "nle",    "ord",
		"eq_uq", "nge",	   "ngt",    "false",	 "neq_oq", "ge",     "gt",     "true",
		"eq_os", "lt_oq",  "le_oq",  "unord_s",	 "neq_us", "nlt_uq", "nle_uq", "ord_s",
		"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us",
	};
	static const char *const of_integers[] = { "eq", "lt", "le", NULL, "neq", "nlt", "nle" };
	static const char *const of_halves[] = {
		[0x00] = "lqlq", [0x01] = "hqlq", [0x10] = "lqhq", [0x11] = "hqhq"
	};
	const ZydisDecodedInstruction *is = &spelling->instruction->is;
	uint64_t value = is->raw.imm[0].value.u;
	GString *name = spelling->name;
	const char *predicate = NULL;

	if (!is->raw.imm[0].size)
		return;
	if (name_is(spelling, "?(v)cmp[ps][sdh]") && value < LSK_ARRAY_SIZE(of_reals))
		predicate = of_reals[value];
	if (name_is(spelling, "vpcmp?(u)[bwdq]") && value < LSK_ARRAY_SIZE(of_integers))
		predicate = of_integers[value];
	if (predicate)
		g_string_insert(name, strstr(name->str, "cmp") + strlen("cmp") - name->str,
				predicate);
	if (name_is(spelling, "?(v)pclmulqdq") && value < LSK_ARRAY_SIZE(of_halves) &&
	    of_halves[value]) {
		predicate = of_halves[value];
		g_string_append_printf(g_string_truncate(name, name->len - strlen("qdq")), "%sdq",
				       predicate);
	}
	spelling->operands -= predicate != NULL;
}

/* NULL unless one of those that are shown is in memory. */
static const ZydisDecodedOperand *memory_operand(const struct lsk_decoded *instruction)
{
	for (size_t i = 0; i < instruction->is.operand_count_visible; i++) {
		if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			return &instruction->operands[i];
	}
	return NULL;
}

static bool register_gives_size(const struct spelling *spelling)
{
	/* The register of a shift is its count. */
	if (name_is(spelling, "@(sh[lr]|sar|ro[lr]|rc[lr]|nop|crc32|?(v)cvt?(u)si2s[sd])"))
		return false;
	for (size_t i = 0; i < spelling->operands; i++) {
		if (spelling->instruction->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			return true;
	}
	return false;
}

static void x87_spell(struct spelling *spelling, const ZydisDecodedOperand *memory)
{
	const ZydisDecodedInstruction *is = &spelling->instruction->is;
	GString *name = spelling->name;

	if (memory && name_is(spelling, "fi@(ld|st?(p|tp)|add|mul|sub?(r)|div?(r)|com?(p))"))
		g_string_append(name, memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll");
	else if (memory && name_is(spelling, "f@(ld|st?(p)|add|mul|sub?(r)|div?(r)|com?(p))"))
		g_string_append(name, memory->size == 32 ? "s" : memory->size == 64 ? "l" : "t");
	/* AT&T's assembler swapped the names of those that write to %st(i), and all have kept that. */
	if (memory || !name_is(spelling, "f@(sub|div)?(r)?(p)") || is->opcode == 0xd8)
		return;
	if (name->str[4] == 'r')
		g_string_erase(name, 4, 1);
	else
		g_string_insert_c(name, 4, 'r');
}

static void att_spell(struct spelling *spelling)
{
	static const char *const renamed[][2] = {
		{ "cbw", "cbtw" }, { "cwde", "cwtl" }, { "cdqe", "cltq" },
		{ "cwd", "cwtd" }, { "cdq", "cltd" },  { "cqo", "cqto" },
	};
	const ZydisDecodedOperand *operands = spelling->instruction->operands;
	const ZydisDecodedOperand *memory = memory_operand(spelling->instruction);
	GString *name = spelling->name;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(renamed); i++) {
		if (strcmp(name->str, renamed[i][0]) == 0)
			g_string_assign(name, renamed[i][1]);
	}
	if (name_is(spelling, "mov[sz]x?(d)"))
		g_string_append_printf(g_string_truncate(name, strlen("movs")), "%c%c",
				       size_letter(operands[1].size),
				       size_letter(operands[0].size));
	else if (name_is(spelling, "f*"))
		x87_spell(spelling, memory);
	else if (memory && name_is(spelling, "vcvt@(?(t)pd2?(u)dq|pd2ps|?(u)qq2ps)") &&
		 operands[0].size == 128)
		g_string_append_c(name, memory->size == 128 ? 'x' : 'y');
	else if (memory && !register_gives_size(spelling) &&
		 name_is(spelling,
			 "@(mov|ad[dc]|s[ub]b|and|or|xor|cmp|test|inc|dec|neg|not|?(i)mul|?(i)div|"
			 "sh[lr]|sar|ro[lr]|rc[lr]|bt?([crs])|nop|crc32|?(v)cvt?(u)si2s[sd])"))
		g_string_append_c(name, size_letter(memory->size));
}

/* objdump leaves the size of a string instruction to its operands, where it can. */
static void string_spell(struct spelling *spelling)
{
	static const char *const accumulators[] = { "al", "ax", "eax", "rax" };
	static const char *const sizes[] = { "byte", "word", "dword", "qword" };
	GString *name = spelling->name;
	size_t size = strchr("bwdq", name->str[4]) - "bwdq";
	const char *accumulator = accumulators[size];
	bool is_att = spelling->is_att, compares = name_is(spelling, "cmps*");

	g_string_truncate(name, 4);
	if (name_is(spelling, "@(movs|cmps)") && is_att)
		g_string_append_printf(name, "%c %s", size_letter(8U << size),
				       compares ? "(%rdi), (%rsi)" : "(%rsi), (%rdi)");
	else if (name_is(spelling, "@(movs|cmps)"))
		g_string_append_printf(name, " %s ptr %s", sizes[size],
				       compares ? "[rsi], [rdi]" : "[rdi], [rsi]");
	else if (name_is(spelling, "stos"))
		g_string_append_printf(name, is_att ? " %%%s, (%%rdi)" : " [rdi], %s", accumulator);
	else
		g_string_append_printf(name, is_att ? " (%%%2$s), %%%1$s" : " %1$s, [%2$s]",
				       accumulator, name_is(spelling, "lods") ? "rsi" : "rdi");
}

static void mnemonic_spell(struct spelling *spelling)
{
	const ZydisDecodedInstruction *is = &spelling->instruction->is;

	if (is->meta.category == ZYDIS_CATEGORY_STRINGOP && name_is(spelling, "????[bwdq]")) {
		string_spell(spelling);
		return;
	}
	if (name_is(spelling, "@(push|pop)fq"))
		g_string_truncate(spelling->name, spelling->name->len - 1);
	condition_spell(spelling);
	predicate_spell(spelling);
	if (is->mnemonic == ZYDIS_MNEMONIC_MOV &&
	    (is->raw.imm[0].size == 64 || is->raw.disp.size == 64))
		g_string_assign(spelling->name, "movabs");
	if (is->mnemonic == ZYDIS_MNEMONIC_NOP)
		spelling->operands = LSK_MIN(spelling->operands, 1);
	if (is->mnemonic == ZYDIS_MNEMONIC_NOP && is->opcode == 0x90 && is->operand_width == 16)
		g_string_assign(spelling->name, spelling->is_att ? "xchg %ax, %ax" : "xchg ax, ax");
	if (spelling->is_att)
		att_spell(spelling);
}

static ZydisFormatter formatter_make(enum lsk_syntax syntax)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING
	};
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, syntax == LSK_SYNTAX_ATT ? ZYDIS_FORMATTER_STYLE_ATT :
								  ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL,
				  ZYAN_TRUE);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	return formatter;
}

static bool instruction_branches_indirectly(const struct lsk_decoded *instruction)
{
	ZydisMnemonic mnemonic = instruction->is.mnemonic;

	return (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP) &&
	       instruction->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static char *instruction_format(const struct lsk_decoded *instruction, uint64_t address,
				enum lsk_syntax syntax)
{
	g_autoptr(GString) name = g_string_new(ZydisMnemonicGetString(instruction->is.mnemonic));
	struct spelling spelling = { instruction, syntax == LSK_SYNTAX_ATT, name,
				     instruction->is.operand_count_visible };
	const ZydisFormatter formatter = formatter_make(syntax);
	bool wants_star = spelling.is_att && instruction_branches_indirectly(instruction);
	/* The formatter goes by the count in here, and not by its argument. */
	ZydisDecodedInstruction shown = instruction->is;
	ZydisFormatterTokenConst *token;
	char tokens[TOKENS_BYTES];
	bool is_named = false;
	GString *text;

	mnemonic_spell(&spelling);
	shown.operand_count_visible = spelling.operands;
	if (!ZYAN_SUCCESS(ZydisFormatterTokenizeInstruction(
		    &formatter, &shown, instruction->operands, spelling.operands, tokens,
		    sizeof(tokens), address, &token, NULL)))
		return NULL;
	text = g_string_new(NULL);
	do {
		ZydisTokenType type;
		const char *value;

		ZydisFormatterTokenGetValue(token, &type, &value);
		g_string_append(text, type == ZYDIS_TOKEN_MNEMONIC ? name->str : value);
		if (type == ZYDIS_TOKEN_WHITESPACE && is_named && wants_star) {
			g_string_append_c(text, '*');
			wants_star = false;
		}
		is_named |= type == ZYDIS_TOKEN_MNEMONIC;
	} while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
	return g_string_free(text, false);
}

char *lsk_code_disassemble(const struct lsk_image *image, uint64_t address, enum lsk_syntax syntax)
{
	struct lsk_decoded instruction;

	return lsk_code_decode_operands(image, address, &instruction) ?
		       instruction_format(&instruction, address, syntax) :
		       NULL;
}

char *lsk_code_disassemble_bytes(const uint8_t *code, size_t size, uint64_t address, size_t *length)
{
	struct lsk_decoded instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction.is,
						 instruction.operands)))
		return NULL;
	*length = instruction.is.length;
	return instruction_format(&instruction, address, LSK_SYNTAX_ATT);
}

uint64_t lsk_code_data_address(const struct lsk_image *image, uint64_t address)
{
	struct lsk_decoded instruction;
	const ZydisDecodedOperand *memory = lsk_code_decode_operands(image, address, &instruction) ?
						    memory_operand(&instruction) :
						    NULL;

	if (!memory || memory->mem.base != ZYDIS_REGISTER_RIP)
		return 0;
	return address + instruction.is.length + memory->mem.disp.value;
}
