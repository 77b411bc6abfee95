// SPDX-License-Identifier: GPL-2.0
#include "pt/mappings.h"

#include "symbols/tasks.h"

struct timed {
	struct lsk_mapping mapping;
	uint64_t time;
};

/* One address space, from a fork or an exec to the next that has its process's id. */
struct lsk_pt_epoch {
	uint64_t from;
	struct lsk_pt_epoch *before;
	struct lsk_pt_epoch *after;
	const struct lsk_pt_epoch *parent; /* Whose mappings it began with. */
	LSK_VEC(struct timed) mappings;
};

static struct lsk_pt_epoch *epoch_begin(struct lsk_pt_mappings *mappings, uint32_t pid,
					uint64_t time, const struct lsk_pt_epoch *parent)
{
	struct lsk_pt_epoch *epoch = lsk_alloc(sizeof(*epoch));

	*epoch = (struct lsk_pt_epoch){ time, lsk_map_pointer(&mappings->epochs, pid),
					.parent = parent };
	if (epoch->before)
		epoch->before->after = epoch;
	lsk_map_insert(&mappings->epochs, pid)->pointer = epoch;
	return *lsk_vec_push(&mappings->all, epoch);
}

static void mapping_add(struct lsk_pt_mappings *mappings, struct lsk_symbols *symbols,
			const struct lsk_event *event)
{
	const struct lsk_mapping *mapping =
		lsk_space_find(lsk_symbols_space(symbols, event->pid), event->mmap.start);
	struct lsk_pt_epoch *epoch = lsk_map_pointer(&mappings->epochs, event->pid);

	if (!mapping)
		return;
	epoch = epoch ?: epoch_begin(mappings, event->pid, 0, NULL);
	lsk_vec_push(&epoch->mappings, (struct timed){ *mapping, event->time });
}

void lsk_pt_mappings_read(struct lsk_pt_mappings *mappings, struct lsk_stream *stream,
			  struct lsk_symbols *symbols)
{
	const struct lsk_event *event;

	*mappings = (struct lsk_pt_mappings){ 0 };
	lsk_symbols_rewind(symbols);
	lsk_stream_select(stream, LSK_EVENTS_SIDEBAND);
	while ((event = lsk_stream_next(stream))) {
		lsk_symbols_feed(symbols, event);
		if (event->type == LSK_EVENT_MMAP)
			mapping_add(mappings, symbols, event);
		else if (event->type == LSK_EVENT_COMM && event->comm.exec)
			epoch_begin(mappings, event->pid, event->time, NULL);
		else if (event->type == LSK_EVENT_FORK && event->pid != event->fork.parent_pid)
			epoch_begin(mappings, event->pid, event->time,
				    lsk_map_pointer(&mappings->epochs, event->fork.parent_pid));
	}
}

void lsk_pt_mappings_free(struct lsk_pt_mappings *mappings)
{
	lsk_vec_for_each(epoch, &mappings->all) {
		lsk_vec_free(&(*epoch)->mappings);
		free(*epoch);
	}
	lsk_vec_free(&mappings->all);
	lsk_map_free(&mappings->epochs);
}

static bool mapping_has(const struct lsk_mapping *mapping, uint64_t address)
{
	return address >= mapping->start && address < mapping->end;
}

/* Shrinks @view, in space or in time, until it does not overlap @newer. */
static void view_exclude(struct lsk_pt_view *view, const struct timed *newer, uint64_t address,
			 uint64_t time)
{
	struct lsk_mapping *mapping = &view->mapping;

	if (newer->mapping.end <= mapping->start || newer->mapping.start >= mapping->end)
		return;
	if (newer->time > time || mapping_has(&newer->mapping, address)) {
		view->until = LSK_MIN(view->until, newer->time);
	} else if (newer->mapping.start > address) {
		mapping->end = newer->mapping.start;
	} else {
		mapping->offset += newer->mapping.end - mapping->start;
		mapping->start = newer->mapping.end;
	}
}

static const struct timed *latest_find(const struct lsk_pt_epoch *epoch, uint64_t address,
				       uint64_t time)
{
	for (size_t i = epoch->mappings.count; i--;) {
		const struct timed *timed = &epoch->mappings.items[i];

		if (timed->time <= time && mapping_has(&timed->mapping, address))
			return timed;
	}
	return NULL;
}

/* @found may be an ancestor's, and then all of the epoch's own are newer. */
static void view_make(struct lsk_pt_view *view, const struct lsk_pt_epoch *epoch,
		      const struct timed *found, bool inherited, uint64_t address, uint64_t time)
{
	*view = (struct lsk_pt_view){ found->mapping,
				      LSK_MIN(LSK_MAX(found->time, epoch->from), time),
				      epoch->after ? epoch->after->from : UINT64_MAX };
	lsk_vec_for_each(timed, &epoch->mappings) {
		if (inherited || timed > found)
			view_exclude(view, timed, address, time);
	}
}

static bool epoch_find(const struct lsk_pt_epoch *epoch, uint64_t address, uint64_t time,
		       struct lsk_pt_view *view)
{
	const struct timed *found = latest_find(epoch, address, time);
	bool inherited = !found;

	for (const struct lsk_pt_epoch *child = epoch; !found && child->parent;
	     child = child->parent)
		found = latest_find(child->parent, address, child->from);
	for (size_t i = 0; !found && i < epoch->mappings.count; i++) {
		if (mapping_has(&epoch->mappings.items[i].mapping, address)) {
			found = &epoch->mappings.items[i];
			inherited = false;
		}
	}
	if (found)
		view_make(view, epoch, found, inherited, address, time);
	return found;
}

bool lsk_pt_mappings_find(const struct lsk_pt_mappings *mappings, uint32_t pid, uint64_t address,
			  uint64_t time, struct lsk_pt_view *view)
{
	const struct lsk_pt_epoch *epoch = lsk_map_pointer(&mappings->epochs, pid);

	while (epoch && epoch->before && epoch->from > time)
		epoch = epoch->before;
	return epoch && (epoch_find(epoch, address, time, view) ||
			 (epoch->after && epoch_find(epoch->after, address, time, view)));
}
