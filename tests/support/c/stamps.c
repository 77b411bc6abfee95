// SPDX-License-Identifier: GPL-2.0
#include "support/c/stamps.h"

#include <string.h>

#define CHUNK_BYTES (1U << 20)

uint32_t lsk_fake_ring(struct lsk_fake_stamps *stamps, const char *json)
{
	char *text = lsk_strdup(json);
	json_t *description;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	description = json_loads(text, 0, NULL);
	if (!description)
		abort();
	lsk_stamp_encoder_add_ring(&stamps->encoder, stamps->nr_rings, description);
	json_decref(description);
	free(text);
	return stamps->nr_rings++;
}

void lsk_fake_stamp(struct lsk_fake_stamps *stamps, uint32_t ring, enum lsk_stamp_entry_kind kind,
		    unsigned int index, uint64_t tsc, uint64_t id, uint64_t value)
{
	const uint64_t values[] = { value, 1 };
	struct lsk_stamp_entry entry = { kind, index, 0, tsc, id, values };

	if (kind == LSK_ENTRY_TAG || kind == LSK_ENTRY_ARRIVAL || kind == LSK_ENTRY_CPU)
		entry.nr_values = 1;
	if (kind == LSK_ENTRY_GAP)
		entry.nr_values = 2;
	lsk_stamp_encoder_add(&stamps->encoder, ring, &entry);
}

static void chunk_end(struct lsk_fake_stamps *stamps)
{
	lsk_fake_chunk(stamps->fake, LSK_CHUNK_STAMPS, 0, stamps->encoder.bytes.items,
		       stamps->encoder.bytes.count);
	lsk_stamp_encoder_reset(&stamps->encoder);
}

void lsk_fake_stamps_mark(struct lsk_fake_stamps *stamps, uint64_t tsc)
{
	lsk_stamp_encoder_add_mark(&stamps->encoder, tsc);
	if (stamps->encoder.bytes.count >= CHUNK_BYTES)
		chunk_end(stamps);
}

void lsk_fake_stamps_finish(struct lsk_fake_stamps *stamps)
{
	if (stamps->encoder.bytes.count)
		chunk_end(stamps);
	lsk_stamp_encoder_free(&stamps->encoder);
}

void lsk_fake_running(struct lsk_fake *fake, int cpu, uint64_t tsc, uint32_t tid)
{
	struct lsk_record_task record = { { .type = LSK_RECORD_RUNNING }, tsc, tid, tid };

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}

void lsk_fake_switch(struct lsk_fake *fake, int cpu, uint64_t tsc, uint32_t from,
		     enum lsk_switch_reason reason, uint32_t to)
{
	struct lsk_record_switch record = { { LSK_RECORD_SWITCH, reason, 0, from }, tsc, to, to };

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}

void lsk_fake_wakeup(struct lsk_fake *fake, int cpu, uint64_t tsc, uint32_t waker, uint32_t woken,
		     int woken_cpu)
{
	struct lsk_record_wakeup record = {
		{ LSK_RECORD_WAKEUP, 0, 0, woken }, tsc, waker, woken_cpu
	};

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}

void lsk_fake_fault(struct lsk_fake *fake, int cpu, uint64_t tsc, uint8_t type, uint32_t arg,
		    uint64_t address)
{
	struct lsk_record_fault record = { { type, 0, 0, arg }, tsc, address, 0x1000 };

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}
