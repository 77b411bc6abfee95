// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/sharing.h"

/* A line that is set up by one thread and then passed along a pipeline changes hands too. */
#define HANDOVERS_MIN 4

struct lsk_line_history {
	uint64_t address;
	uint32_t pid;
	uint32_t line; /* Its place among those that bounce, counted from 1. */
	uint32_t handovers;
	/* Its last sample. */
	uint32_t tid;
	int cpu;
	bool wrote;
};

static struct lsk_line_history *history_get(struct lsk_sharing *sharing, uint32_t pid,
					    uint64_t address)
{
	address -= address % LSK_CACHE_LINE;
	for (uint64_t key = lsk_hash_u64(address) ^ pid;; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(&sharing->numbers, key);
		struct lsk_line_history *history;

		if (!entry->number) {
			lsk_vec_push(
				&sharing->histories,
				(struct lsk_line_history){ address, pid, .tid = LSK_ID_HIDDEN });
			entry->number = sharing->histories.count;
		}
		history = &sharing->histories.items[entry->number - 1];
		if (history->address == address && history->pid == pid)
			return history;
	}
}

static bool line_changes_hands(const struct lsk_line_history *history,
			       const struct lsk_event *event, bool writes)
{
	return history->tid != LSK_ID_HIDDEN && history->tid != event->tid &&
	       (history->cpu != event->cpu || event->cpu < 0) && (history->wrote || writes);
}

void lsk_sharing_watch(struct lsk_sharing *sharing, const struct lsk_event *event)
{
	const struct lsk_access *access = &event->sample.memory.access;
	bool writes = access->store || access->locked;
	struct lsk_line_history *history;

	if (!event->sample.memory.address)
		return;
	history = history_get(sharing, lsk_access_owner(event), event->sample.memory.address);
	history->handovers += line_changes_hands(history, event, writes);
	history->tid = event->tid;
	history->cpu = event->cpu;
	history->wrote = writes;

	if (!history->line && (access->hitm || history->handovers >= HANDOVERS_MIN)) {
		lsk_vec_push(&sharing->lines,
			     (struct lsk_shared_line){ history->address, .pid = history->pid });
		history->line = sharing->lines.count;
	}
	if (history->line)
		sharing->lines.items[history->line - 1].handovers = history->handovers;
}

void lsk_sharing_add_user(struct lsk_sharing *sharing, struct lsk_variables *variables,
			  const struct lsk_description *description, const struct lsk_event *event)
{
	sharing->users.keys = LSK_BY(ADDRESS) | LSK_SHARING_USER_KEYS;
	if (history_get(sharing, lsk_access_owner(event), event->sample.memory.address)->line)
		lsk_accesses_add(&sharing->users, variables, description, event);
}

static int user_compare(const void *left, const void *right)
{
	const struct lsk_access_row *const *a = left, *const *b = right;

	return LSK_COMPARE((*a)->traits.address, (*b)->traits.address) ?:
		       LSK_COMPARE((*a)->traits.tid, (*b)->traits.tid) ?:
		       LSK_COMPARE((*a)->arrival, (*b)->arrival);
}

static void line_judge(struct lsk_shared_line *line)
{
	const struct lsk_access_traits *first = NULL; /* Of the users of one address. */
	bool written = false, common = false, clash = false;
	struct lsk_map threads = { 0 };

	lsk_vec_sort(&line->users, user_compare);
	lsk_vec_for_each(item, &line->users) {
		const struct lsk_access_row *user = *item;

		if (!first || first->address != user->traits.address) {
			first = &user->traits;
			written = common = false;
		}
		written |= user->traits.store || user->tally.locked;
		common |= user->traits.tid != first->tid;
		clash |= written && common;

		lsk_access_tally_add(&line->tally, &user->tally);
		line->stores += user->traits.store ? user->tally.samples : 0;
		lsk_map_insert(&threads, user->traits.tid);
	}
	line->threads = threads.count;
	if (line->threads > 1 && (line->stores || line->tally.locked))
		line->kind = clash ? LSK_SHARING_TRUE : LSK_SHARING_FALSE;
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
		const struct lsk_access_traits *traits = &(*user)->traits;
		uint32_t line = history_get(sharing, traits->pid, traits->address)->line;

		lsk_vec_push(&sharing->lines.items[line - 1].users, *user);
	}
	lsk_vec_for_each(line, &sharing->lines)
		line_judge(line);
	lsk_vec_sort(&sharing->lines, line_compare);
}

void lsk_sharing_free(struct lsk_sharing *sharing)
{
	lsk_vec_for_each(line, &sharing->lines)
		lsk_vec_free(&line->users);
	lsk_vec_free(&sharing->lines);
	lsk_vec_free(&sharing->histories);
	lsk_map_free(&sharing->numbers);
	lsk_accesses_free(&sharing->users);
}
