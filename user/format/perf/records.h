/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a perf.data file in file order, the compressed ones unpacked. */
#ifndef LSK_FORMAT_PERF_RECORDS_H
#define LSK_FORMAT_PERF_RECORDS_H

#include <zstd.h>

#include "format/cursor.h"
#include "format/input.h"
#include "format/perf/layout.h"

struct lsk_perf_window {
	char *bytes;
	size_t at;
	size_t end;
};

struct lsk_perf_records {
	struct lsk_input *input;
	uint64_t start;
	uint64_t end;
	struct lsk_perf_window stored; /* The whole file is mapped, so its places are offsets. */
	uint64_t rounds[2];	       /* Where the last two ended. */
	uint64_t released;	       /* The pages before this have been let go. */
	struct lsk_perf_window unpacked;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer packed;
	bool unpacking;
	bool failed;
};

struct lsk_perf_record {
	struct perf_event_header header;
	struct lsk_cursor body; /* It need not be aligned, and holds until the next record. */
	bool lasts; /* Unless this is set: then it is aligned, and holds until the records are freed. */
	/* Where in the file a trace's bytes are. Its size has been taken from @body. */
	uint64_t payload;
	uint64_t payload_size;
};

int lsk_perf_records_init(struct lsk_perf_records *records, struct lsk_input *input, uint64_t start,
			  uint64_t end);
void lsk_perf_records_rewind(struct lsk_perf_records *records);
/* False at the end, or at damage, which it warns of. */
bool lsk_perf_records_next(struct lsk_perf_records *records, struct lsk_perf_record *record);
void lsk_perf_records_free(struct lsk_perf_records *records);

#endif
