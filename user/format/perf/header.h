/* SPDX-License-Identifier: GPL-2.0 */
/* What a perf.data file says before its samples: its events, its machine and its build ids. */
#ifndef LSK_FORMAT_PERF_HEADER_H
#define LSK_FORMAT_PERF_HEADER_H

#include <jansson.h>

#include "base/containers/intern.h"
#include "base/containers/vec.h"
#include "format/native/layout.h"
#include "format/perf/records.h"
#include "format/topology.h"

struct lsk_perf_event {
	struct perf_event_attr attr;
	const char *name; /* NULL if the file does not say. */
	bool off_cpu;	  /* Its raw data has the thread, the time that it waited and its stack. */
};

struct lsk_perf_build_id {
	size_t size;
	uint8_t bytes[LSK_BUILD_ID_MAX];
};

struct lsk_perf_header {
	LSK_VEC(struct lsk_perf_event) events; /* At least one. */
	struct lsk_map event_by_id;
	struct lsk_intern texts; /* A path's value is its build id. */
	const struct lsk_interned *last_path;
	/* The features that are one string, or NULL. */
	const char *strings[LSK_PERF_FEATURE_CPUID + 1];
	lsk_topology topology;
	struct lsk_perf_section features[LSK_PERF_FEATURE_LAST_KNOWN + 1]; /* Not in pipe mode. */
	bool cut;	       /* Before the end of its features. */
	const char *directory; /* If the file is the data of one. */

	/* A kernel symbol and where it was, which tells where the kernel was loaded. */
	const char *anchor;
	uint64_t anchor_address;
	struct lsk_perf_pt_info pt; /* All zeroes without Intel PT. */
};

/* Also sets up @records. Free both, whether or not it fails. */
int lsk_perf_header_read(struct lsk_perf_header *header, struct lsk_perf_records *records,
			 struct lsk_input *input);
void lsk_perf_header_free(struct lsk_perf_header *header);

/* Newly allocated, or NULL if it is not all there or is too large. */
char *lsk_perf_section_read(const struct lsk_input *input, struct lsk_perf_section section);
/* The next record of a section. False at its end. */
bool lsk_perf_record_take(struct lsk_cursor *cursor, struct lsk_perf_record *record);

/* Takes in the body of a LSK_PERF_RECORD_BUILD_ID. */
void lsk_perf_header_add_build_id(struct lsk_perf_header *header,
				  const struct lsk_perf_record *record);
const struct lsk_perf_build_id *lsk_perf_header_build_id(struct lsk_perf_header *header,
							 const char *path);

/* In the form of a capture's description. */
json_t *lsk_perf_describe(const struct lsk_perf_header *header);
/*
 * What a capture has in chunks of @kind: kernel symbols or the vDSO. They come from the copy that
 * --kcore made, or from this machine if it ran or cached the recorded kernel. Newly allocated and
 * followed by a NUL, or NULL.
 */
char *lsk_perf_kernel_find(struct lsk_perf_header *header, enum lsk_chunk_kind kind, size_t *size);
/* In the text of /proc/kallsyms. 0 if it has no such symbol. */
uint64_t lsk_kallsyms_address(const char *kallsyms, const char *name);

#endif
