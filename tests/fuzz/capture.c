// SPDX-License-Identifier: GPL-2.0
/*
 * A capture, read as report, flame and dump read it. Checksums would stop nearly every mutation,
 * so the input's first byte chooses what the rest is the content of. An input that starts as a
 * capture does is the file itself.
 */

#include "commands/dump/render.h"
#include "render/profile_rows.h"
#include "support/capture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void chunk_write(struct lsk_fake *fake, uint8_t choice, const uint8_t *data, size_t size)
{
	static const enum lsk_chunk_kind kinds[] = { LSK_CHUNK_RING,	 LSK_CHUNK_RING,
						     LSK_CHUNK_SIDEBAND, LSK_CHUNK_META,
						     LSK_CHUNK_CLOCK,	 LSK_CHUNK_KSYMS,
						     LSK_CHUNK_VDSO };
	char *json = lsk_format("{'cpus': [{'cpu': 0, 'pebs_format': %d, 'lbr_format': 5}],"
				" 'capture': {'call_graph': '%s'}}",
				2 + (choice >> 3 & 3), choice & 0x20 ? "lbr" : "fp");

	lsk_fake_describe(fake, json);
	lsk_fake_mmap(fake, 0, 0, 1ULL << 32, 1 << 16, 0, "[vdso]");
	lsk_fake_sample(fake, &(struct lsk_fake_sample){ .ip = (1ULL << 32) + 0x800 });
	lsk_fake_sample(fake, &(struct lsk_fake_sample){ .ip = 0xffffffff81000000 });
	lsk_fake_flush(fake);
	lsk_fake_chunk(fake, kinds[choice % 8 % LSK_ARRAY_SIZE(kinds)], 0, data, size);
	free(json);
}

static void capture_read(const char *path, FILE *out)
{
	struct lsk_grouping grouping = { { LSK_KEY_SYMBOL, LSK_KEY_SRCLINE, LSK_KEY_INSN },
					 3,
					 .children = true };
	struct lsk_dump dump = { .stream = lsk_stream_open(path), .out = out };
	const struct lsk_event *event;
	struct lsk_profile profile;
	struct lsk_rows rows;
	uint64_t time = 0;

	if (!dump.stream)
		return;
	/* Under this root there are no files, whatever path the input makes up. */
	dump.symbols = lsk_symbols_new(dump.stream, "/dev/null");
	while ((event = lsk_stream_next(dump.stream))) {
		if (event->time < time)
			abort();
		time = event->time;
		lsk_symbols_feed(dump.symbols, event);
		lsk_dump_event(&dump, event);
	}

	lsk_profile_read(&profile, dump.stream, dump.symbols);
	lsk_rows_group(&rows, &profile, &grouping);
	lsk_report_print(&profile, &rows, LSK_TABLE_TEXT, 0, out);
	lsk_rows_free(&rows);
	lsk_profile_free(&profile);
	lsk_symbols_free(dump.symbols);
	lsk_stream_close(dump.stream);
}

static void file_replace(const char *path, const uint8_t *data, size_t size)
{
	FILE *file = fopen(path, "w");

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_fake *fake;
	const char *path;
	FILE *out;

	if (!size)
		return 0;
	out = fopen("/dev/null", "w");
	fake = lsk_fake_new(NULL, 1);
	chunk_write(fake, data[0], data + 1, size - 1);
	path = lsk_fake_finish(fake, true);
	if (data[0] == LSK_FILE_MAGIC[0])
		file_replace(path, data, size);
	capture_read(path, out);
	lsk_fake_free(fake);
	fclose(out);
	return 0;
}
