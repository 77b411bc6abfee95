/* SPDX-License-Identifier: GPL-2.0 */
/* Each thread's name and each process's executable mappings, as of the last event fed. */
#ifndef LSK_SYMBOLS_TASKS_H
#define LSK_SYMBOLS_TASKS_H

#include "symbols/objects.h"

/* A child shares its parent's until either maps something. */
struct lsk_space {
	uint64_t version; /* Never 0, and never the same for different mappings. */
	size_t users;
	bool has_jit;
	const struct lsk_binary *program; /* Of the first mapping, which is exec's. */
	/* Sorted, with no overlaps. Linux maps from the top down, so there is room at both ends. */
	struct {
		struct lsk_mapping *items;
		size_t count;
	} mappings;
	struct lsk_mapping *block;
	size_t room;
};

struct lsk_tasks {
	struct lsk_map names;
	struct lsk_map spaces;
	uint64_t last_version;
};

void lsk_tasks_feed(struct lsk_tasks *tasks, struct lsk_objects *objects,
		    const struct lsk_event *event);
/* The thread's name, and the space of the process with that id. */
void lsk_tasks_remove(struct lsk_tasks *tasks, uint32_t id);
/* Leaves it ready to be fed again. */
void lsk_tasks_clear(struct lsk_tasks *tasks);

/* The process's space, or NULL. It stays as it is now until it is put. */
struct lsk_space *lsk_tasks_hold_space(struct lsk_tasks *tasks, uint32_t pid);
void lsk_space_put(void *pointer);

/* Each gives NULL for what it does not know. @space may be NULL. */
const char *lsk_tasks_name(const struct lsk_tasks *tasks, uint32_t tid);
const struct lsk_space *lsk_tasks_space(const struct lsk_tasks *tasks, uint32_t pid);
const struct lsk_mapping *lsk_space_find(const struct lsk_space *space, uint64_t address);
/* It changes whenever an address may have come to be another function's. */
static inline uint64_t lsk_space_version(const struct lsk_space *space,
					 const struct lsk_objects *objects)
{
	return space ? space->version + (space->has_jit ? objects->epoch << 36 : 0) : 0;
}

/* The index of the first mapping that ends after @address. */
size_t lsk_space_search(const struct lsk_space *space, uint64_t address);

#endif
