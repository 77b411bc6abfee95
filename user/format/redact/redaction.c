// SPDX-License-Identifier: GPL-2.0
#include "format/redact/redaction.h"

#include <stdlib.h>

#include "base/memory.h"

/* The name or the path follows it. */
struct key {
	uint32_t type;
	uint32_t id;
	uint64_t start;
};

struct lsk_interned *lsk_redaction_record(struct lsk_redaction *redaction,
					  const struct lsk_event *event)
{
	bool maps = event->type == LSK_EVENT_MMAP;
	const char *text = maps ? event->mmap.path : event->comm.name;
	size_t size = sizeof(struct key) + strlen(text) + 1;
	g_autofree struct key *key = lsk_alloc(size);

	*key = (struct key){ event->type, maps ? event->pid : event->tid,
			     maps ? event->mmap.start : 0 };
	memcpy(key + 1, text, size - sizeof(*key));
	return lsk_intern(&redaction->records, key, size);
}

static struct lsk_interned *path_get(struct lsk_redaction *redaction, const char *path)
{
	return lsk_intern(&redaction->paths, path, strlen(path));
}

void lsk_redaction_keep(struct lsk_redaction *redaction, struct lsk_interned *record)
{
	const struct key *key;

	if (!record || record->value)
		return;
	record->value = redaction;
	key = (const void *)record->bytes;
	if (key->type != LSK_EVENT_MMAP)
		return;
	path_get(redaction, (const char *)(key + 1))->value = redaction;
	lsk_map_insert(&redaction->processes, key->id);
}

static struct lsk_interned *snapshot_entry(struct lsk_redaction *redaction, uint32_t tid,
					   const struct lsk_user_snapshot *snapshot)
{
	const uint64_t key[] = { tid, snapshot->time, snapshot->registers[LSK_REG_SP],
				 snapshot->registers[LSK_REG_IP] };

	return lsk_intern(&redaction->snapshots, key, sizeof(key));
}

void lsk_redaction_add_stack(struct lsk_redaction *redaction, uint32_t tid,
			     const struct lsk_sample *sample)
{
	if (sample->nr_user_stack)
		snapshot_entry(redaction, tid, sample->snapshot)->value =
			lsk_intern(&redaction->stacks, sample->user_stack,
				   sample->nr_user_stack * sizeof(uint64_t));
}

size_t lsk_redaction_find_stack(struct lsk_redaction *redaction, uint32_t tid,
				const struct lsk_user_snapshot *snapshot,
				const uint64_t **addresses)
{
	const struct lsk_interned *stack = snapshot_entry(redaction, tid, snapshot)->value;

	*addresses = stack ? (const void *)stack->bytes : NULL;
	return stack ? stack->size / sizeof(uint64_t) : 0;
}

void lsk_redaction_free(struct lsk_redaction *redaction)
{
	lsk_intern_free(&redaction->snapshots);
	lsk_intern_free(&redaction->stacks);
	lsk_intern_free(&redaction->records);
	lsk_intern_free(&redaction->paths);
	lsk_map_free(&redaction->processes);
}

bool lsk_redaction_apply(struct lsk_redaction *redaction, struct lsk_event *event)
{
	/* A mapping of no process is the kernel's. */
	if (event->type == LSK_EVENT_MMAP)
		return event->pid == LSK_ID_HIDDEN || lsk_redaction_record(redaction, event)->value;
	if (event->type == LSK_EVENT_COMM && !lsk_redaction_record(redaction, event)->value)
		event->comm.name = LSK_REDACTED_NAME;
	return true;
}

bool lsk_redaction_has_path(struct lsk_redaction *redaction, const char *path)
{
	return path_get(redaction, path)->value;
}

void lsk_redaction_apply_to_description(json_t *json)
{
	json_t *command = json_object_get(json, "command");
	size_t program = 1;

	while (program < json_array_size(command) &&
	       strcmp(json_string_value(json_array_get(command, program - 1)) ?: "", "--") != 0)
		program++;
	while (json_array_size(command) > program + 1)
		json_array_remove(command, json_array_size(command) - 1);
	json_object_set_new(json, "redacted", json_true());
}
