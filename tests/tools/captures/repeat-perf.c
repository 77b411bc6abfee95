// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a perf.data file whose run is TIMES times as long as another's, so that every count is TIMES
 * what it was. Its tasks never exit, and map their code only once.
 */
#include <err.h>
#include <string.h>

#include "base/files/file.h"
#include "format/perf/layout.h"
#include "workloads/workload.h"

#define USAGE "FILE TIMES >NEW-FILE"
/* Longer than any run that this is given. */
#define REPEAT_NS 1000000000000ULL

static size_t time_word(uint64_t type)
{
	const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;

	return 1 + __builtin_popcountll(type & before);
}

/* Returns the size of one repeat, and writes it if there is an @out. */
static uint64_t repeat_write(char *at, const char *end, uint64_t type, bool first, FILE *out)
{
	uint64_t size = 0;

	for (const struct perf_event_header *record; at < end; at += record->size) {
		record = (const struct perf_event_header *)at;
		if (first ? record->type == PERF_RECORD_EXIT :
			    record->type != PERF_RECORD_SAMPLE &&
				    record->type != LSK_PERF_RECORD_FINISHED_ROUND)
			continue;
		size += record->size;
		if (!out)
			continue;
		if (!first && record->type == PERF_RECORD_SAMPLE)
			((uint64_t *)at)[time_word(type)] += REPEAT_NS;
		fwrite(at, 1, record->size, out);
	}
	return size;
}

int main(int argc, char **argv)
{
	struct lsk_perf_file_header *header;
	struct lsk_perf_section *feature;
	const struct perf_event_attr *attr;
	char *file, *data, *rest;
	uint64_t times, grown;
	size_t size;

	if (argc != 3)
		lsk_usage_exit(USAGE);
	times = lsk_amount_parse(argv[2], USAGE);
	file = lsk_file_read(argv[1], SIZE_MAX, &size);
	if (!file)
		errx(1, "%s", lsk_error_message());
	header = (struct lsk_perf_file_header *)file;
	attr = (const struct perf_event_attr *)(file + header->attrs.offset);
	data = file + header->data.offset;
	rest = data + header->data.size;

	grown = repeat_write(data, rest, attr->sample_type, true, NULL) - header->data.size +
		(times - 1) * repeat_write(data, rest, attr->sample_type, false, NULL);
	header->data.size += grown;
	feature = (struct lsk_perf_section *)rest;
	for (int left = __builtin_popcountll(header->features[0]); left--; feature++)
		feature->offset += grown;

	fwrite(file, 1, data - file, stdout);
	for (uint64_t i = 0; i < times; i++)
		repeat_write(data, rest, attr->sample_type, !i, stdout);
	fwrite(rest, 1, file + size - rest, stdout);
	free(file);
	return fclose(stdout) != 0;
}
