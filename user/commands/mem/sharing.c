// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/sharing.h"

/* A line that is passed once along a pipeline of threads has a few, and is not contended. */
#define HANDOVERS_MIN 4

struct line_history {
	uint32_t line; /* Its place among the contended lines, counted from 1. */
	uint32_t handovers;
	/* Its last sample. */
	uint32_t tid;
	int cpu;
	bool wrote;
};

static struct line_history *history_get(struct lsk_sharing *sharing, uint32_t pid, uint64_t address)
{
	const uint64_t key[] = { pid, address - address % LSK_CACHE_LINE };
	struct lsk_interned *entry = lsk_intern(&sharing->histories, key, sizeof(key));
	const struct line_history first = { .tid = LSK_ID_HIDDEN };

	if (!entry->value)
		entry->value = memcpy(lsk_arena_take(&sharing->arena, sizeof(first)), &first,
				      sizeof(first));
	return entry->value;
}

static bool sample_is_handover(const struct line_history *history, const struct lsk_event *event,
			       bool writes)
{
	return history->tid != LSK_ID_HIDDEN && history->tid != event->tid &&
	       (history->cpu != event->cpu || event->cpu < 0) && (history->wrote || writes);
}

void lsk_sharing_watch(struct lsk_sharing *sharing, const struct lsk_event *event)
{
	const struct lsk_access *access = &event->sample.memory.access;
	uint64_t address = event->sample.memory.address;
	bool writes = access->store || access->locked;
	struct line_history *history;

	if (!address)
		return;
	history = history_get(sharing, lsk_access_owner(event), address);
	history->handovers += sample_is_handover(history, event, writes);
	history->tid = event->tid;
	history->cpu = event->cpu;
	history->wrote = writes;

	if (!history->line && (access->hitm || history->handovers >= HANDOVERS_MIN)) {
		lsk_vec_push(&sharing->lines,
			     (struct lsk_shared_line){ address - address % LSK_CACHE_LINE,
						       .pid = lsk_access_owner(event) });
		history->line = sharing->lines.count;
	}
	if (history->line)
		sharing->lines.items[history->line - 1].handovers = history->handovers;
}

bool lsk_sharing_is_contended(struct lsk_sharing *sharing, const struct lsk_event *event)
{
	return history_get(sharing, lsk_access_owner(event), event->sample.memory.address)->line;
}

void lsk_sharing_add_user(struct lsk_sharing *sharing, struct lsk_variables *variables,
			  const struct lsk_sampled_access *access)
{
	sharing->users.keys = LSK_BY(ADDRESS) | LSK_SHARING_USER_KEYS;
	lsk_accesses_add(&sharing->users, variables, access);
}

static int user_compare(const void *left, const void *right)
{
	const struct lsk_access_row *const *a = left, *const *b = right;

	return LSK_COMPARE((*a)->fields.address, (*b)->fields.address) ?:
		       LSK_COMPARE((*a)->fields.tid, (*b)->fields.tid) ?:
		       LSK_COMPARE((*a)->arrival, (*b)->arrival);
}

static void line_classify(struct lsk_shared_line *line)
{
	const struct lsk_access_fields *first = NULL; /* Of the users of one address. */
	bool written = false, common = false, is_true_sharing = false;
	struct lsk_map threads = { 0 };

	lsk_vec_sort(&line->users, user_compare);
	lsk_vec_for_each(item, &line->users) {
		const struct lsk_access_row *user = *item;

		if (!first || first->address != user->fields.address) {
			first = &user->fields;
			written = common = false;
		}
		written |= user->fields.store || user->tally.locked;
		common |= user->fields.tid != first->tid;
		is_true_sharing |= written && common;

		lsk_access_tally_add(&line->tally, &user->tally);
		line->stores += user->fields.store ? user->tally.samples : 0;
		lsk_map_insert(&threads, user->fields.tid);
	}
	line->threads = threads.count;
	if (line->threads > 1 && (line->stores || line->tally.locked))
		line->kind = is_true_sharing ? LSK_SHARING_TRUE : LSK_SHARING_FALSE;
	lsk_map_free(&threads);
}

static int line_compare(const void *left, const void *right)
{
	const struct lsk_shared_line *a = left, *b = right;

	return LSK_COMPARE(b->tally.hitm, a->tally.hitm)       ?:
		       LSK_COMPARE(b->handovers, a->handovers) ?:
		       LSK_COMPARE(a->address, b->address)     ?:
								 LSK_COMPARE(a->pid, b->pid);
}

void lsk_sharing_finish(struct lsk_sharing *sharing)
{
	lsk_vec_for_each(user, &sharing->users.rows) {
		const struct lsk_access_fields *fields = &(*user)->fields;
		uint32_t line = history_get(sharing, fields->pid, fields->address)->line;

		lsk_vec_push(&sharing->lines.items[line - 1].users, *user);
	}
	lsk_vec_for_each(line, &sharing->lines)
		line_classify(line);
	lsk_vec_sort(&sharing->lines, line_compare);
}

void lsk_sharing_free(struct lsk_sharing *sharing)
{
	lsk_vec_for_each(line, &sharing->lines)
		lsk_vec_free(&line->users);
	lsk_vec_free(&sharing->lines);
	lsk_intern_free(&sharing->histories);
	lsk_arena_free(&sharing->arena);
	lsk_accesses_free(&sharing->users);
}
