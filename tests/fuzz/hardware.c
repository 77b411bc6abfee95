// SPDX-License-Identifier: GPL-2.0
/*
 * What the hardware writes, after two bytes that say which hardware: as a PEBS buffer, as the
 * registers of IBS, and as a trace area that the recorder follows.
 */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "capture/module/segmenter.h"
#include "format/hardware/ibs.h"
#include "format/hardware/lbr.h"
#include "format/hardware/pebs.h"
#include "format/hardware/readings.h"

#define AREA_BYTES 1024
#define SYNC_BYTES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A record that is written again is sound, no larger, and has the same counters. */
static void rewrite_try(unsigned int format, const uint64_t *raw, const struct lsk_pebs *pebs)
{
	uint64_t *out = lsk_alloc_array(pebs->words, sizeof(*out));
	size_t words = lsk_pebs_write(format, raw, pebs, out);
	struct lsk_pebs again;

	if (!lsk_pebs_parse(format, out, words, &again) || again.words != words ||
	    again.ip != pebs->ip || again.nr_branches != pebs->nr_branches ||
	    !again.readings != !pebs->readings)
		abort();
	if (pebs->readings && memcmp(again.readings, pebs->readings,
				     lsk_readings_words(pebs->readings) * sizeof(*out)) != 0)
		abort();
	free(out);
}

static void pebs_try(const uint8_t *data, size_t size)
{
	struct lsk_branch branches[LSK_LBR_MAX];
	uint64_t registers[LSK_REGS], *raw;
	struct lsk_described_cpu cpu;
	struct lsk_readings earlier = { 0 }, later = { 0 };
	struct lsk_rises rises;
	struct lsk_pebs pebs;
	size_t words;

	cpu = (struct lsk_described_cpu){ .pebs_format = data[0] % 16, .lbr_format = data[1] % 64 };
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
		rewrite_try(cpu.pebs_format, raw + at, &pebs);
		if (!pebs.readings)
			continue;
		lsk_readings_decode(pebs.readings, &later);
		lsk_readings_subtract(&later, &earlier, &rises);
		earlier = later;
	}
	if (words && words <= UINT16_MAX) {
		((struct lsk_record *)raw)->words = words;
		lsk_readings_decode_part((struct lsk_record *)raw, &later);
		lsk_readings_subtract(&later, &earlier, &rises);
	}
	free(raw);
}

static void field_check(void *context, const char *name, uint64_t value, bool is_address)
{
	(void)context;
	if (!*name || (!is_address && value > UINT32_MAX))
		abort();
}

static void ibs_try(const uint8_t *data, size_t size)
{
	const struct lsk_described_cpu cpu = { .family = 0x17 + data[0] % 4, .model = data[1] };
	struct lsk_sample samples[2] = { 0 };
	struct lsk_ibs_fetch fetch = { 0 };
	struct lsk_ibs_op op = { 0 };

	memcpy(&op, data + 2, LSK_MIN(size - 2, sizeof(op)));
	memcpy(&fetch, data + 2, LSK_MIN(size - 2, sizeof(fetch)));
	lsk_ibs_op_decode(&cpu, &op, &samples[0]);
	lsk_ibs_fetch_decode(&cpu, &fetch, &samples[1]);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(samples); i++)
		lsk_ibs_visit(&samples[i], field_check, NULL);
}

/* Each of the first bytes also places a start or a stop. */
static void area_try(const uint8_t *data, size_t size)
{
	uint8_t *area = lsk_alloc(2 * AREA_BYTES);
	struct lsk_segmenter segmenter = { area, AREA_BYTES, SYNC_BYTES, .ticks_per_ms = 100 };

	memcpy(area, data, LSK_MIN(size, AREA_BYTES));
	memcpy(area + AREA_BYTES, area, AREA_BYTES);
	for (size_t i = 0; i < 4; i++) {
		const struct lsk_record_trace record = {
			{ LSK_RECORD_TRACE, i % 2 ? 0 : LSK_TRACE_STARTS, 0, data[i] * 4 },
			.tsc = 1000 * i,
			.settled = 1000 * i + 100,
		};

		lsk_segmenter_add_record(&segmenter, &record);
		lsk_segmenter_advance(&segmenter, record.tsc + 500, SIZE_MAX);
	}
	lsk_segmenter_advance(&segmenter, UINT64_MAX, SIZE_MAX);
	lsk_segmenter_free(&segmenter);
	free(area);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2 + sizeof(uint64_t))
		return 0;
	pebs_try(data, size);
	ibs_try(data, size);
	area_try(data, size);
	return 0;
}
