/* SPDX-License-Identifier: GPL-2.0 */
/* The Intel PT trace in a perf.data file. */
#ifndef LSK_FORMAT_PERF_AUX_H
#define LSK_FORMAT_PERF_AUX_H

#include "format/perf/header.h"
#include "format/segments.h"

/* Adds a queue for each of perf's buffers. It reads all of @records, from their start. */
void lsk_perf_aux_add_trace_queues(const struct lsk_perf_header *header,
				   struct lsk_perf_records *records,
				   const struct lsk_described_trace *trace,
				   struct lsk_segments *segments);

#endif
