// SPDX-License-Identifier: GPL-2.0
/* A record is one or more fragments. Each has a header, and then the groups that it names. */
#include "format/hardware/pebs_arch.h"

#include <string.h>

#include "format/hardware/readings.h"

#define HEADER_BYTES	 0xffffULL
#define HEADER_64_BIT	 (1ULL << 30)
#define HEADER_CONTINUED (1ULL << 31)
#define HEADER_WORDS	 2

/* The groups come in this order. */
#define GROUP_BASIC	   (1ULL << 63)
#define GROUP_MEMORY	   (1ULL << 62)
#define GROUP_REGISTERS	   (1ULL << 61)
#define GROUP_XMM	   (1ULL << 49)
#define GROUP_WIDE_VECTORS (1ULL << 50 | 7ULL << 53)
#define GROUP_LBR	   (3ULL << LBR_SHIFT)
#define GROUP_READINGS	   (0x1fULL << 35)

enum {
	BASIC_IP,
	BASIC_COUNTERS,
	BASIC_TSC,
	BASIC_RETIRE,
	BASIC_WORDS = 6
};

#define RETIRE_VALID (1U << 16)

#define MEMORY_WORDS	8
#define REGISTERS_WORDS 20
#define XMM_WORDS	34

/* The header's field counts entries in eights. With both bits set, the depth word counts them. */
#define LBR_SHIFT	 40
#define LBR_UNIT	 8
#define LBR_DEPTH	 2
#define LBR_HEADER_WORDS 6
#define LBR_MOST	 256 /* As in the older formats. It keeps a joined record's size in 16 bits. */
#define BRANCH_WORDS	 3

/* What is left of one fragment. */
struct fragment {
	const uint64_t *at;
	size_t words;
};

/* False if the fragment is too short, or the record has such a group already. */
static bool group_take(struct fragment *fragment, size_t words, const uint64_t **group)
{
	if (words > fragment->words || *group)
		return false;
	*group = fragment->at;
	fragment->at += words;
	fragment->words -= words;
	return true;
}

static bool branches_take(struct fragment *fragment, uint64_t header, struct lsk_pebs *pebs)
{
	const uint64_t *lbr_header = NULL, *entries = NULL;
	uint64_t count = ((header & GROUP_LBR) >> LBR_SHIFT) * LBR_UNIT;

	if (pebs->branches || !group_take(fragment, LBR_HEADER_WORDS, &lbr_header))
		return false;
	if ((header & GROUP_LBR) == GROUP_LBR)
		count = lbr_header[LBR_DEPTH];
	if (count > LBR_MOST || !group_take(fragment, count * BRANCH_WORDS, &entries))
		return false;
	pebs->branches = (const struct lsk_branch *)entries;
	pebs->nr_branches = count;
	return true;
}

static bool fragment_parse(struct fragment fragment, uint64_t header, const uint64_t **basic,
			   struct lsk_pebs *pebs)
{
	const uint64_t *xmm = NULL;

	if ((header & GROUP_BASIC) && !group_take(&fragment, BASIC_WORDS, basic))
		return false;
	if ((header & GROUP_MEMORY) && !group_take(&fragment, MEMORY_WORDS, &pebs->memory))
		return false;
	if ((header & GROUP_REGISTERS) && !group_take(&fragment, REGISTERS_WORDS, &pebs->registers))
		return false;
	if ((header & GROUP_XMM) && !group_take(&fragment, XMM_WORDS, &xmm))
		return false;
	/* No driver asks for these, and what follows them could not be found. */
	if ((header & GROUP_WIDE_VECTORS) && (header & (GROUP_LBR | GROUP_READINGS)))
		return false;
	if ((header & GROUP_LBR) && !branches_take(&fragment, header, pebs))
		return false;
	if (!(header & GROUP_READINGS))
		return true;
	return lsk_readings_fit(fragment.at, fragment.words) &&
	       group_take(&fragment, lsk_readings_words(fragment.at), &pebs->readings);
}

/* A header with nothing but a size is padding. */
static bool header_is_last(uint64_t header)
{
	return !(header & HEADER_CONTINUED) && (header & ~HEADER_BYTES);
}

bool lsk_pebs_arch_parse(const uint64_t *raw, size_t words, struct lsk_pebs *pebs)
{
	const uint64_t *basic = NULL;
	uint64_t header;

	*pebs = (struct lsk_pebs){ 0 };
	do {
		const uint64_t *start = raw + pebs->words;
		size_t room = words - pebs->words, size;

		if (room < HEADER_WORDS)
			return false;
		header = *start;
		size = (header & HEADER_BYTES) / sizeof(*raw);
		if (header % sizeof(*raw) || size < HEADER_WORDS || size > room)
			return false;
		if (!fragment_parse((struct fragment){ start + HEADER_WORDS, size - HEADER_WORDS },
				    header, &basic, pebs))
			return false;
		pebs->words += size;
	} while (!header_is_last(header));

	if (!basic)
		return false;
	pebs->ip = basic[BASIC_IP];
	pebs->counters = basic[BASIC_COUNTERS];
	pebs->tsc = basic[BASIC_TSC];
	if (basic[BASIC_RETIRE] & RETIRE_VALID)
		pebs->retire_latency = basic[BASIC_RETIRE];
	return true;
}

static uint64_t *words_put(uint64_t *out, const void *from, size_t words)
{
	return mempcpy(out, from, words * sizeof(*out));
}

size_t lsk_pebs_arch_write(const uint64_t *raw, const struct lsk_pebs *pebs, uint64_t *out)
{
	const uint64_t basic[BASIC_WORDS] = {
		[BASIC_IP] = pebs->ip,
		[BASIC_COUNTERS] = pebs->counters,
		[BASIC_TSC] = pebs->tsc,
		[BASIC_RETIRE] = pebs->retire_latency ? RETIRE_VALID | pebs->retire_latency : 0,
	};
	uint64_t *end = words_put(out + HEADER_WORDS, basic, BASIC_WORDS);
	uint64_t header = GROUP_BASIC | (raw[0] & HEADER_64_BIT);

	if (pebs->memory) {
		header |= GROUP_MEMORY;
		end = words_put(end, pebs->memory, MEMORY_WORDS);
	}
	if (pebs->registers) {
		header |= GROUP_REGISTERS;
		end = words_put(end, pebs->registers, REGISTERS_WORDS);
	}
	if (pebs->branches) {
		uint64_t *lbr_header = end;

		header |= GROUP_LBR;
		end = words_put(end, (const uint64_t *)pebs->branches - LBR_HEADER_WORDS,
				LBR_HEADER_WORDS + pebs->nr_branches * BRANCH_WORDS);
		lbr_header[LBR_DEPTH] = pebs->nr_branches;
	}
	if (pebs->readings) {
		/* The group's own header says which counters it has. */
		header |= GROUP_READINGS;
		end = words_put(end, pebs->readings, lsk_readings_words(pebs->readings));
	}
	out[0] = header | (end - out) * sizeof(*out);
	out[1] = 0;
	return end - out;
}
