// SPDX-License-Identifier: GPL-2.0
/* The PEBS record of format 3, which has one size and no branches. */

#include <string.h>

#include "model.h"

struct lsk_format3 {
	uint64_t rflags, next_pc;
	uint64_t general[16];
	uint64_t counters;
	struct lsk_pebs_memory memory;
	uint64_t pc, tsx, tsc;
};

_Static_assert(sizeof(struct lsk_format3) == 200, "the hardware's size");

/* RAX, RBX, RCX, RDX, RSI, RDI, RBP and RSP, by their numbers in instructions. */
static const uint8_t order[] = { 0, 3, 1, 2, 6, 7, 5, 4 };

/* Returns the record's size in bytes. */
size_t lsk_pebs_format3_build(const struct lsk_cpu *cpu, uint64_t *record, uint64_t counters,
			      const struct lsk_point *point)
{
	struct lsk_format3 built = {
		.next_pc = point->next_pc,
		.counters = counters,
		.memory = lsk_pebs_memory_get(cpu, counters, point),
		.pc = point->pc + lsk_options.pebs_ip_error,
		.tsc = lsk_tsc_now() + lsk_options.pebs_tsc_error,
	};
	uint64_t general[ARRAY_SIZE(built.general)];

	lsk_pebs_registers_get(point, &built.rflags, general);
	for (size_t i = 0; i < ARRAY_SIZE(general); i++)
		built.general[i] = general[i < ARRAY_SIZE(order) ? order[i] : i];
	memcpy(record, &built, sizeof(built));
	return sizeof(built);
}
