/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of a file's task names and mappings may go into an export or a bundle. The other names
 * become LSK_REDACTED_NAME, and the other mappings are left out.
 */
#ifndef LSK_FORMAT_REDACT_REDACTION_H
#define LSK_FORMAT_REDACT_REDACTION_H

#include <jansson.h>

#include "base/containers/intern.h"
#include "format/event.h"

/* It fits the least room that a record has for a name. */
#define LSK_REDACTED_NAME "[other]"

/* All zeroes keeps none. */
struct lsk_redaction {
	struct lsk_intern records; /* A value is set for those that are kept. */
	struct lsk_intern paths;   /* The same for the mapped files. */
	struct lsk_map processes;  /* Those whose code is kept. */
	bool keeps_tasks;	   /* It keeps them all, and the program's arguments. */

	bool has_snapshots;
	/* What takes the place of each copy of a stack: one of @stacks, by snapshot. */
	struct lsk_intern snapshots;
	struct lsk_intern stacks;
};

/* The key of a LSK_EVENT_COMM or LSK_EVENT_MMAP. Events with the same content share it. */
struct lsk_interned *lsk_redaction_record(struct lsk_redaction *redaction,
					  const struct lsk_event *event);
/* @record may be NULL. */
void lsk_redaction_keep(struct lsk_redaction *redaction, struct lsk_interned *record);
void lsk_redaction_free(struct lsk_redaction *redaction);

/* Changes @event if need be, and returns whether it stays. */
bool lsk_redaction_apply(struct lsk_redaction *redaction, struct lsk_event *event);
bool lsk_redaction_has_path(struct lsk_redaction *redaction, const char *path);
/* @sample has a snapshot, and the user stack that was unwound from it. */
void lsk_redaction_add_stack(struct lsk_redaction *redaction, uint32_t tid,
			     const struct lsk_sample *sample);
/* Returns how many addresses it gives, which may be 0. */
size_t lsk_redaction_find_stack(struct lsk_redaction *redaction, uint32_t tid,
				const struct lsk_user_snapshot *snapshot,
				const uint64_t **addresses);
/* Takes the program's arguments out of a part of a capture's description. */
void lsk_redaction_apply_to_description(json_t *json);

#endif
