/* SPDX-License-Identifier: GPL-2.0 */
/* What old sideband records still say: the names and mappings of the tasks that live. */
#ifndef LSK_CAPTURE_LIVE_TASKS_H
#define LSK_CAPTURE_LIVE_TASKS_H

#include "base/containers/map.h"
#include "format/native/writer.h"

/* All zeroes is empty. */
struct lsk_live_tasks {
	struct lsk_map processes;
};

/* Returns whether it ended its process. */
bool lsk_live_tasks_feed(struct lsk_live_tasks *tasks, const struct lsk_record *record);
/* As if all had been there before the capture began. */
int lsk_live_tasks_write(const struct lsk_live_tasks *tasks, struct lsk_writer *writer);
void lsk_live_tasks_free(struct lsk_live_tasks *tasks);

#endif
