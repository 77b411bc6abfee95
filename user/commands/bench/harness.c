// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/harness.h"

#include <stddef.h>
#include <strings.h>

#include "base/memory.h"

#define ALIGNMENT 64
#define NOP	  0x90
#define REGISTERS "rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15"

_Static_assert(offsetof(struct lsk_harness_variables, iterations) == 128,
	       "the assembly has its layout");

/* The pieces are only copied from here. */
/* clang-format off */
asm(".pushsection .rodata\n"
    ".set lsk_iterations, " G_STRINGIFY(LSK_HARNESS_ADDRESS) " + 128\n"
    ".set lsk_begin, lsk_iterations + 8\n"
    ".set lsk_end, lsk_iterations + 16\n"
    ".set lsk_kept, lsk_iterations + 24\n"
    "lsk_piece_enter:\n"
    "	.irp name, rbx, rbp, r12, r13, r14, r15; push %\\name; .endr\n"
    "	mov %rsp, lsk_kept\n"
    "	.set lsk_at, " G_STRINGIFY(LSK_HARNESS_ADDRESS) "\n"
    "	.irp name, " REGISTERS "; mov lsk_at, %\\name; .set lsk_at, lsk_at + 8; .endr\n"
    "lsk_piece_start:\n"
    "	mov %rax, lsk_kept + 8; mov %rdx, lsk_kept + 16\n"
    "	mfence; lfence; rdtsc\n"
    "	mov %eax, lsk_begin; mov %edx, lsk_begin + 4\n"
    "	mov lsk_kept + 8, %rax; mov lsk_kept + 16, %rdx\n"
    "	lfence\n"
    "lsk_piece_loop:\n"
    "	decq lsk_iterations\n"
    "	.byte 0x0f, 0x85\n" /* jnz, whose 32-bit distance is added. */
    "lsk_piece_stop:\n"
    "	mov %rax, lsk_kept + 8; mov %rdx, lsk_kept + 16\n"
    "	lfence; rdtsc\n"
    "	mov %eax, lsk_end; mov %edx, lsk_end + 4\n"
    "	mov lsk_kept + 8, %rax; mov lsk_kept + 16, %rdx\n"
    "lsk_piece_leave:\n"
    "	mov lsk_kept, %rsp\n"
    "	cld\n"
    "	.irp name, r15, r14, r13, r12, rbp, rbx; pop %\\name; .endr\n"
    "	ret\n"
    "lsk_piece_end:\n"
    ".popsection");
/* clang-format on */

extern const uint8_t lsk_piece_enter[], lsk_piece_start[], lsk_piece_loop[], lsk_piece_stop[],
	lsk_piece_leave[], lsk_piece_end[];

static size_t piece_size(const uint8_t *start, const uint8_t *end)
{
	return (uintptr_t)end - (uintptr_t)start;
}

static void piece_add(GByteArray *code, const uint8_t *start, const uint8_t *end)
{
	g_byte_array_append(code, start, piece_size(start, end));
}

static void part_add(GByteArray *code, GBytes *part)
{
	if (part)
		g_byte_array_append(code, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
}

GBytes *lsk_harness_build(const struct lsk_snippet *snippet, size_t copies)
{
	GByteArray *code = g_byte_array_new();
	int32_t distance;
	size_t top;

	piece_add(code, lsk_piece_enter, lsk_piece_start);
	part_add(code, snippet->init);
	while ((code->len + piece_size(lsk_piece_start, lsk_piece_loop)) % ALIGNMENT)
		g_byte_array_append(code, &(uint8_t){ NOP }, 1);
	piece_add(code, lsk_piece_start, lsk_piece_loop);

	top = code->len;
	for (size_t i = 0; i < copies; i++)
		part_add(code, snippet->body);
	piece_add(code, lsk_piece_loop, lsk_piece_stop);
	distance = -(int32_t)(code->len + sizeof(distance) - top);
	g_byte_array_append(code, (const uint8_t *)&distance, sizeof(distance));

	piece_add(code, lsk_piece_stop, lsk_piece_leave);
	part_add(code, snippet->finish);
	piece_add(code, lsk_piece_leave, lsk_piece_end);
	return g_byte_array_free_to_bytes(code);
}

int lsk_register_find(const char *name)
{
	g_auto(GStrv) names = g_strsplit(REGISTERS, ", ", 0);

	for (int i = 0; names[i]; i++) {
		if (strcasecmp(name, names[i]) == 0)
			return i;
	}
	return -1;
}
