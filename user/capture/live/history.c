// SPDX-License-Identifier: GPL-2.0
#include "capture/live/history.h"

#include <string.h>

#include "base/json.h"
#include "capture/live/stamps.h"
#include "capture/live/tasks.h"
#include "format/native/rewrite.h"

/* Past these, fewer seconds are kept. The first is of compressed bytes. */
#define RING_BYTES_MAX	(64U << 20)
#define STAMP_BYTES_MAX (32U << 20)
/* Past this, new JIT code goes without names until a process that had some exits. */
#define NAME_BYTES_MAX (128U << 20)

struct entry {
	int64_t time_us;
	enum lsk_chunk_kind kind;
	uint32_t stream;
	bool is_stored; /* The bytes are a whole chunk, as a file has it. */
	/* Of a ring: who runs after it. It has no words if nothing in the ring has said. */
	struct lsk_record_task running;
	size_t size;
	uint64_t bytes[];
};

struct queue {
	GQueue entries;
	size_t bytes;
};

struct lsk_history {
	GMutex lock;
	int64_t keep_us;
	int64_t now_us;
	int64_t cut_us; /* The rings from up to then are gone. INT64_MIN until any is. */
	struct lsk_chunk_encoder encoder;
	json_t *description;
	uint64_t names_version;

	struct queue names; /* These never grow old. */
	struct queue rings; /* With the totals. */
	struct queue stamps;
	struct queue sideband; /* With the clocks. */

	/* What is left of the entries that are gone. */
	struct lsk_live_tasks tasks;
	struct lsk_live_rings stamp_rings;
	struct lsk_map running; /* By a ring's stream. */
	json_t *totals_at_cut;

	struct lsk_map running_now;
	json_t *totals;
};

struct lsk_history *lsk_history_new(int64_t keep_us)
{
	struct lsk_history *history = lsk_alloc(sizeof(*history));

	g_mutex_init(&history->lock);
	history->keep_us = keep_us;
	history->cut_us = INT64_MIN;
	history->description = json_object();
	return history;
}

void lsk_history_free(struct lsk_history *history)
{
	struct queue *queues[] = { &history->names, &history->rings, &history->stamps,
				   &history->sideband };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(queues); i++)
		g_queue_clear_full(&queues[i]->entries, free);
	lsk_chunk_encoder_free(&history->encoder);
	lsk_live_tasks_free(&history->tasks);
	lsk_live_rings_free(&history->stamp_rings);
	lsk_map_free_full(&history->running, free);
	lsk_map_free_full(&history->running_now, free);
	json_decref(history->description);
	json_decref(history->totals_at_cut);
	json_decref(history->totals);
	g_mutex_clear(&history->lock);
	free(history);
}

static struct entry *queue_add(struct queue *queue, struct entry head, const void *bytes)
{
	struct entry *entry = lsk_resize(NULL, 1, sizeof(*entry) + head.size);

	*entry = head;
	memcpy(entry->bytes, bytes, head.size);
	g_queue_push_tail(&queue->entries, entry);
	queue->bytes += head.size;
	return entry;
}

static int queue_add_stored(struct lsk_history *history, struct queue *queue, struct entry head,
			    const void *bytes)
{
	if (lsk_chunk_encode(&history->encoder, head.kind, head.stream, bytes, head.size))
		return LSK_ERR_SYSTEM;
	head.is_stored = true;
	head.size = history->encoder.bytes.count;
	queue_add(queue, head, history->encoder.bytes.items);
	return 0;
}

/* The oldest, if it is from @until_us or before, or if the queue has over @most bytes. Else NULL. */
static struct entry *queue_take(struct queue *queue, int64_t until_us, size_t most)
{
	struct entry *entry = g_queue_peek_head(&queue->entries);

	if (!entry || (entry->time_us > until_us && queue->bytes <= most))
		return NULL;
	queue->bytes -= entry->size;
	return g_queue_pop_head(&queue->entries);
}

/* A thread that polls may keep its CPU for days, and nothing in a later chunk says who it is. */
static struct lsk_record_task running_follow(struct lsk_history *history, const struct entry *head,
					     const void *bytes)
{
	struct lsk_record_task *running =
		lsk_map_object(&history->running_now, head->stream, sizeof(*running));

	lsk_records_for_each(record, bytes, head->size) {
		if (record->type == LSK_RECORD_SWITCH || record->type == LSK_RECORD_RUNNING) {
			/* Both have the task that runs from then on at the same offset. */
			*running = *(const struct lsk_record_task *)record;
			running->head =
				(struct lsk_record){ LSK_RECORD_RUNNING,
						     .words = sizeof(*running) / sizeof(uint64_t) };
		} else if (record->type == LSK_RECORD_MARK) {
			running->tsc = LSK_MAX(running->tsc,
					       ((const struct lsk_record_timed *)record)->tsc);
		} else if (record->type == LSK_RECORD_LOST && record->arg == LSK_LOSS_EVENTS) {
			running->head.words = 0;
		}
	}
	return *running;
}

static void jit_forget(struct lsk_history *history, uint32_t pid)
{
	for (GList *link = history->names.entries.head, *next; link; link = next) {
		struct entry *entry = link->data;

		next = link->next;
		if ((entry->kind != LSK_CHUNK_JIT && entry->kind != LSK_CHUNK_JITDUMP) ||
		    entry->stream != pid)
			continue;
		history->names.bytes -= entry->size;
		history->names_version++;
		g_queue_delete_link(&history->names.entries, link);
		free(entry);
	}
}

static void sideband_fold(struct lsk_history *history, const struct entry *entry)
{
	lsk_records_for_each(record, entry->bytes, entry->size) {
		const struct lsk_record_task *task = (const void *)record;
		bool has_ended = lsk_live_tasks_feed(&history->tasks, record);

		if (record->type == LSK_SIDEBAND_EXIT)
			lsk_live_rings_forget(&history->stamp_rings, task->pid,
					      has_ended ? 0 : task->tid);
		if (has_ended)
			jit_forget(history, task->pid);
	}
}

static void rings_expire(struct lsk_history *history)
{
	struct entry *entry;

	while ((entry = queue_take(&history->rings, history->now_us - history->keep_us,
				   RING_BYTES_MAX))) {
		history->cut_us = entry->time_us;
		if (entry->kind == LSK_CHUNK_END) {
			json_decref(history->totals_at_cut);
			history->totals_at_cut =
				json_loadb((char *)entry->bytes, entry->size, 0, NULL);
		} else {
			memcpy(lsk_map_object(&history->running, entry->stream,
					      sizeof(entry->running)),
			       &entry->running, sizeof(entry->running));
		}
		free(entry);
	}
}

static void history_expire(struct lsk_history *history)
{
	struct entry *entry;

	rings_expire(history);
	/* A message needs the events around it, and a sample the mappings from before it. */
	while ((entry = queue_take(&history->stamps, history->cut_us + LSK_HISTORY_DELAY_US,
				   STAMP_BYTES_MAX)))
		free(entry);
	if (history->cut_us == INT64_MIN)
		return;
	while ((entry = queue_take(&history->sideband, history->cut_us - LSK_HISTORY_DELAY_US,
				   SIZE_MAX))) {
		if (entry->kind == LSK_CHUNK_SIDEBAND)
			sideband_fold(history, entry);
		free(entry);
	}
}

/* The unwinder's counts are totals like the rest, though they come in a description. */
static void totals_add(struct lsk_history *history, struct entry head, const void *bytes)
{
	g_autofree char *text = NULL;

	json_decref(history->totals);
	history->totals = json_loadb(bytes, head.size, 0, NULL);
	json_object_set(history->totals, "unwinder",
			json_object_get(history->description, "unwinder"));
	text = json_dumps(history->totals, JSON_COMPACT);
	head.size = strlen(text);
	queue_add(&history->rings, head, text);
}

static int entry_add(struct lsk_history *history, struct entry head, const void *bytes)
{
	switch (head.kind) {
	case LSK_CHUNK_META:
		json_object_update_new(history->description, json_loadb(bytes, head.size, 0, NULL));
		return 0;
	case LSK_CHUNK_END:
		totals_add(history, head, bytes);
		return 0;
	case LSK_CHUNK_RING:
		head.running = running_follow(history, &head, bytes);
		return queue_add_stored(history, &history->rings, head, bytes);
	case LSK_CHUNK_STAMPS:
		lsk_live_rings_feed(&history->stamp_rings, bytes, head.size);
		queue_add(&history->stamps, head, bytes);
		return 0;
	case LSK_CHUNK_SIDEBAND:
	case LSK_CHUNK_CLOCK:
		queue_add(&history->sideband, head, bytes);
		return 0;
	default:
		if (history->names.bytes > NAME_BYTES_MAX)
			return 0;
		history->names_version++;
		return queue_add_stored(history, &history->names, head, bytes);
	}
}

int lsk_history_add(struct lsk_history *history, int64_t now_us, enum lsk_chunk_kind kind,
		    uint32_t stream, const void *bytes, size_t size)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
	int err = entry_add(history, (struct entry){ now_us, kind, stream, .size = size }, bytes);

	history->now_us = now_us;
	history_expire(history);
	return err;
}

uint64_t lsk_history_names_version(struct lsk_history *history)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);

	return history->names_version;
}

static int queue_write(const struct queue *queue, struct lsk_writer *writer)
{
	int err = 0;

	for (GList *link = queue->entries.head; link && !err; link = link->next) {
		const struct entry *entry = link->data;

		if (entry->is_stored)
			err = lsk_writer_add_stored(writer, entry->bytes, entry->size);
		else if (entry->kind != LSK_CHUNK_END)
			err = lsk_writer_add(writer, entry->kind, entry->stream, entry->bytes,
					     entry->size);
	}
	return err;
}

static int running_write(const struct lsk_history *history, struct lsk_writer *writer)
{
	lsk_map_for_each(entry, &history->running) {
		const struct lsk_record_task *running = entry->pointer;

		if (running->head.words &&
		    lsk_writer_add(writer, LSK_CHUNK_RING, entry->key, running, sizeof(*running)))
			return LSK_ERR_SYSTEM;
	}
	return 0;
}

static int stamps_write(const struct lsk_history *history, bool is_over, struct lsk_writer *writer)
{
	struct lsk_map numbers = { 0 };
	int err = 0;

	for (GList *link = history->stamps.entries.head; link && !err; link = link->next) {
		const struct entry *entry = link->data;

		if (!is_over && entry->time_us > history->now_us - LSK_HISTORY_DELAY_US)
			break;
		err = lsk_live_rings_write(&history->stamp_rings, &numbers, entry->bytes,
					   entry->size, writer);
	}
	lsk_map_free(&numbers);
	return err;
}

static void count_subtract(json_t *count, const json_t *earlier)
{
	json_integer_set(count, json_integer_value(count) - json_integer_value(earlier));
}

static void totals_subtract(json_t *totals, const json_t *earlier)
{
	static const char *const groups[] = { "lost", "stamps", "unwinder" };
	json_t *counts = json_object_get(totals, "counts"), *count;
	const char *key;
	size_t index;

	json_array_foreach(counts, index, count)
		count_subtract(count, json_array_get(json_object_get(earlier, "counts"), index));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(groups); i++) {
		const json_t *before = json_object_get(earlier, groups[i]);

		json_object_foreach(json_object_get(totals, groups[i]), key, count) {
			/* A ring that could not be read is still missing. */
			if (strcmp(key, "unreached") != 0 && strcmp(key, "rings") != 0)
				count_subtract(count, json_object_get(before, key));
		}
	}
	json_object_set(totals, "start_tsc", json_object_get(earlier, "stop_tsc"));
	json_object_del(totals, "user_seconds");
	json_object_del(totals, "system_seconds");
}

static int totals_write(const struct lsk_history *history, struct lsk_writer *writer)
{
	json_auto_t *totals = history->totals ? json_deep_copy(history->totals) : json_object();

	if (history->totals_at_cut)
		totals_subtract(totals, history->totals_at_cut);
	return lsk_writer_add_json(writer, LSK_CHUNK_END, totals);
}

int lsk_history_write(struct lsk_history *history, bool is_over, struct lsk_writer *writer)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);

	if (lsk_writer_add_json(writer, LSK_CHUNK_META, history->description) ||
	    queue_write(&history->names, writer) || lsk_live_tasks_write(&history->tasks, writer) ||
	    queue_write(&history->sideband, writer) || running_write(history, writer) ||
	    queue_write(&history->rings, writer) || stamps_write(history, is_over, writer))
		return LSK_ERR_SYSTEM;
	return totals_write(history, writer);
}
