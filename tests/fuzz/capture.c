// SPDX-License-Identifier: GPL-2.0
/*
 * A capture, read as report, flame and dump read it. Checksums would stop nearly every mutation,
 * so the input's first byte chooses what the rest is the content of. An input that starts as a
 * capture does is the file itself.
 */

#include "commands/dump/render.h"
#include "render/profile/rows.h"
#include "support/c/capture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Lunar Lake's P core, whose samples carry instructions and the metrics. */
static void counters_describe(struct lsk_fake *fake, int pebs_format)
{
	g_autofree char *json = lsk_format(
		"{'cpus': [{'cpu': 0, 'vendor': 'intel', 'family': 6, 'model': 189, 'pebs_format': %d}],"
		" 'counters': [{'slot': 0, 'config': '0x3c', 'samples': true},"
		" {'slot': 32, 'config': '0xc0', 'named': true}, {'slot': 35, 'config': '0x400', 'metric': 1}]}",
		pebs_format);

	lsk_fake_describe(fake, json);
}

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
	if (choice & 0x80)
		counters_describe(fake, choice & 0x08 ? LSK_PEBS_FORMAT_ARCH : 6);
	lsk_fake_mmap(fake, 0, 0, 1ULL << 32, 1 << 16, 0, "[vdso]");
	lsk_fake_sample(fake, &(struct lsk_fake_sample){ .ip = (1ULL << 32) + 0x800 });
	lsk_fake_sample(fake, &(struct lsk_fake_sample){ .ip = 0xffffffff81000000 });
	lsk_fake_flush(fake);
	lsk_fake_chunk(fake, kinds[choice % 8 % LSK_ARRAY_SIZE(kinds)], 0, data, size);
	free(json);
}

struct dumper {
	struct lsk_dump dump;
	uint64_t time;
};

static void event_dump(void *context, const struct lsk_event *event)
{
	struct dumper *dumper = context;

	if (event->time < dumper->time)
		abort();
	dumper->time = event->time;
	lsk_dump_event(&dumper->dump, event);
}

static void capture_read(const char *path, FILE *out)
{
	struct lsk_grouping grouping = { { LSK_KEY_SYMBOL, LSK_KEY_SRCLINE, LSK_KEY_INSN },
					 3,
					 .children = true };
	struct lsk_reader reader;
	struct dumper dumper = { .dump = { &reader, .out = out } };
	struct lsk_sampled_counts counts;
	struct lsk_profile profile;
	struct lsk_rows rows;

	/* Under this root there are no files, whatever path the input makes up. */
	if (lsk_reader_open(&reader, path, "/dev/null"))
		return;
	lsk_reader_visit(&reader, LSK_EVENTS_DEFAULT, event_dump, &dumper);
	lsk_sampled_counts_read(&counts, &profile, &reader);
	lsk_rows_group(&rows, &profile, &grouping);
	lsk_report_print(&profile, &rows, &counts, LSK_OUTPUT_TEXT, 0, out);
	lsk_sampled_counts_free(&counts);
	lsk_rows_free(&rows);
	lsk_profile_free(&profile);
	lsk_reader_close(&reader);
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
