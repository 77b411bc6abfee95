// SPDX-License-Identifier: GPL-2.0
/* A PEBS buffer, after one byte for its format and one for the LBRs'. */
#include "trace/pebs.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "trace/lbr.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_branch branches[LSK_LBR_MAX];
	uint64_t registers[LSK_REGS], *raw;
	struct lsk_described_cpu cpu;
	struct lsk_pebs pebs;
	size_t words;

	if (size < 2 + sizeof(*raw))
		return 0;
	cpu = (struct lsk_described_cpu){ .pebs_format = data[0] % 8, .lbr_format = data[1] % 64 };
	words = (size - 2) / sizeof(*raw);
	raw = memcpy(lsk_alloc_array(words, sizeof(*raw)), data + 2, words * sizeof(*raw));

	for (size_t at = 0; lsk_pebs_parse(cpu.pebs_format, raw + at, words - at, &pebs);
	     at += pebs.words) {
		struct lsk_sample sample = { 0 };

		if (!pebs.words || pebs.words > words - at)
			abort();
		lsk_pebs_decode(&cpu, &pebs, &sample, registers);
		lsk_lbr_decode(cpu.lbr_format, data[1] & 64, pebs.branches, pebs.nr_branches,
			       branches);
	}
	free(raw);
	return 0;
}
