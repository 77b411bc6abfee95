// SPDX-License-Identifier: GPL-2.0
/*
 * Records and stamps, put through the flight recorder and read as offcpu and export read them. The
 * input's first two bytes say where the stamps end and the records begin.
 */
#include <string.h>
#include <unistd.h>

#include "capture/flight/flight.h"
#include "commands/export/render_perfetto.h"
#include "commands/offcpu/render.h"
#include "format/stamps/layout.h"
#include "support/c/capture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* One slow message, so that there is a window whatever the input's stamps are. */
static void stamps_add(struct lsk_flight *flight, const uint8_t *records, size_t size)
{
	json_t *ring = json_pack("{s[ss] s[s]}", "stages", "a", "b", "tags", "t:text");
	const struct lsk_stamp_block block = { LSK_BLOCK_RECORDS, 0, size };
	struct lsk_stamp_encoder encoder = { 0 };
	uint8_t *at;

	lsk_stamp_encoder_add_ring(&encoder, 0, ring);
	lsk_stamp_encoder_add(&encoder, 0, &(struct lsk_stamp_entry){ LSK_ENTRY_BEGIN, .tsc = 20 });
	lsk_stamp_encoder_add(&encoder, 0, &(struct lsk_stamp_entry){ LSK_ENTRY_END, .tsc = 200 });
	at = lsk_vec_reserve(&encoder.bytes, encoder.bytes.count + sizeof(block) + size);
	memcpy(mempcpy(at + encoder.bytes.count, &block, sizeof(block)), records, size);
	lsk_flight_add(flight, LSK_CHUNK_STAMPS, 0, at, encoder.bytes.count + sizeof(block) + size);
	lsk_stamp_encoder_free(&encoder);
	json_decref(ring);
}

static void capture_write(const char *path, const uint8_t *data, size_t size)
{
	const struct lsk_flight_config config = { 100, 10, LSK_FLIGHT_MIN_BYTES };
	json_t *start = json_pack("{s{si} s[{si si} {si si}] s{si}}", "host", "tsc_khz", 1000000,
				  "cpus", "cpu", 0, "pebs_format", 4, "cpu", 1, "pebs_format", 3,
				  "capture", "kernel_events", 255);
	size_t nr_stamps = LSK_MIN((size_t)data[0], size - 2);
	size_t first = LSK_MIN((size_t)data[1] * 8, size - 2 - nr_stamps);
	struct lsk_writer *writer = lsk_writer_open(path);
	struct lsk_flight *flight = lsk_flight_new(&config, start, writer);

	lsk_writer_add_json(writer, LSK_CHUNK_META, start);
	stamps_add(flight, data + 2, nr_stamps);
	data += 2 + nr_stamps;
	lsk_flight_add(flight, LSK_CHUNK_RING, 0, data, first);
	lsk_flight_add(flight, LSK_CHUNK_RING, 1, data + first, size - 2 - nr_stamps - first);
	lsk_flight_add(flight, LSK_CHUNK_END, 0, "{}", 2);
	lsk_flight_free(flight);
	lsk_writer_close(writer);
	json_decref(start);
}

static void capture_read(struct lsk_reader *reader, FILE *out)
{
	const struct lsk_offcpu_view view = { LSK_OFFCPU_TABLES, LSK_WAIT_STATES, 0 };
	static struct lsk_flight_summary summary;
	struct lsk_offcpu offcpu;

	if (!lsk_offcpu_read(&offcpu, reader, false))
		lsk_offcpu_print(&offcpu, &view, LSK_OUTPUT_JSON, out);
	lsk_offcpu_free(&offcpu);
	lsk_perfetto_print(reader, &(struct lsk_perfetto_cut){ .until = UINT64_MAX }, out);
	if (!lsk_flight_summary_read(&summary, reader->stream) &&
	    summary.slow_kept > summary.messages)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_reader reader;
	struct lsk_fake *fake;
	const char *path;
	FILE *out;

	if (size < 2)
		return 0;
	/* It is only for its temporary name. */
	fake = lsk_fake_new(NULL, 0);
	path = lsk_fake_finish(fake, false);
	unlink(path);
	capture_write(path, data, size);

	out = fopen("/dev/null", "w");
	if (lsk_reader_open(&reader, path, "/dev/null"))
		abort();
	capture_read(&reader, out);
	lsk_reader_close(&reader);
	lsk_fake_free(fake);
	fclose(out);
	return 0;
}
