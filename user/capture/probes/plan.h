/* SPDX-License-Identifier: GPL-2.0 */
/* From 'record --message' to the instructions that get a probe, or the functions to find in a trace. */
#ifndef LSK_CAPTURE_PROBES_PLAN_H
#define LSK_CAPTURE_PROBES_PLAN_H

#include "capture/probes/arguments.h"
#include "capture/request.h"
#include "format/stamps/hits.h"

/* The id, and then the tags. */
#define LSK_PROBE_VALUES (1 + LSK_STAMP_MAX_TAGS)

struct lsk_probe_site {
	char *path;
	uint64_t offset;
	uint64_t semaphore;
	bool is_go;
	struct lsk_fetch values[LSK_PROBE_VALUES];
	LSK_VEC(struct lsk_probe_action) actions;
	bool is_exit; /* After its actions: a function may be nothing but its return. */
};

/* All zeroes without --message. */
struct lsk_probe_plan {
	json_t *description;		      /* The "messages" of the capture's. */
	LSK_VEC(struct lsk_probe_site) sites; /* None with a trace. */
	unsigned int nr_values;
};

/* Free it even if that fails. */
int lsk_probe_plan_make(struct lsk_probe_plan *plan, const struct lsk_request *request);
void lsk_probe_plan_free(struct lsk_probe_plan *plan);

#endif
