// SPDX-License-Identifier: GPL-2.0
#include "query/messages/messages.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* The value of an entry is its number, counted from 1. */
int64_t lsk_names_find(const struct lsk_names *names, const char *name)
{
	const struct lsk_interned *entry = lsk_intern_find(&names->index, name, strlen(name));

	return entry ? (int64_t)GPOINTER_TO_SIZE(entry->value) - 1 : -1;
}

uint32_t lsk_names_add(struct lsk_names *names, const char *name)
{
	struct lsk_interned *entry = lsk_intern(&names->index, name, strlen(name));

	if (!entry->value) {
		lsk_vec_push(&names->list, entry->bytes);
		entry->value = GSIZE_TO_POINTER(names->list.count);
	}
	return GPOINTER_TO_SIZE(entry->value) - 1;
}

void lsk_names_free(struct lsk_names *names)
{
	lsk_vec_free(&names->list);
	lsk_intern_free(&names->index);
}

int lsk_messages_add_stage(struct lsk_messages *messages, const char *name)
{
	if (messages->stages.list.count == LSK_STAGES_MAX &&
	    lsk_names_find(&messages->stages, name) < 0)
		return lsk_fail(LSK_ERR_DATA, "there are over %d stages; pick one program with -p",
				LSK_STAGES_MAX);
	return lsk_names_add(&messages->stages, name);
}

int lsk_messages_add_tag(struct lsk_messages *messages, const char *name, enum lsk_tag_type type)
{
	for (unsigned int i = 0; i < messages->nr_tags; i++) {
		if (strcmp(messages->tags[i].name, name) == 0)
			return i;
	}
	if (messages->nr_tags == LSK_TAGS_MAX)
		return lsk_fail(LSK_ERR_DATA, "there are over %d tags; pick one program with -p",
				LSK_TAGS_MAX);
	messages->tags[messages->nr_tags].name = lsk_strdup(name);
	messages->tags[messages->nr_tags].type = type;
	return messages->nr_tags++;
}

static bool path_fits(const struct lsk_path *path, const struct lsk_draft *draft)
{
	return path->tags == draft->tags && path->nr_steps == draft->steps.count &&
	       memcmp(path->steps, draft->steps.items, path->nr_steps * sizeof(*path->steps)) == 0;
}

static uint32_t path_intern(struct lsk_messages *messages, const struct lsk_draft *draft)
{
	size_t size = draft->steps.count * sizeof(*draft->steps.items);
	struct lsk_interned *entry;
	struct lsk_path *path;

	if (messages->paths.count && path_fits(messages->paths.items[messages->last_path], draft))
		return messages->last_path;
	path = (void *)lsk_vec_reserve(&messages->path_key, sizeof(*path) + size);
	path->tags = draft->tags;
	path->nr_steps = draft->steps.count;
	memcpy(path->steps, draft->steps.items, size);
	entry = lsk_intern(&messages->path_index, path, sizeof(*path) + size);
	if (!entry->value) {
		lsk_vec_push(&messages->paths, (const void *)entry->bytes);
		entry->value = GSIZE_TO_POINTER(messages->paths.count);
	}
	return GPOINTER_TO_SIZE(entry->value) - 1;
}

static uint32_t *value_put(uint32_t *at, uint64_t value)
{
	*at++ = LSK_MIN(value, UINT32_MAX);
	if (value >= UINT32_MAX) {
		*at++ = value;
		*at++ = value >> 32;
	}
	return at;
}

int lsk_messages_fill(struct lsk_messages *messages, struct lsk_message *message,
		      const struct lsk_draft *draft)
{
	size_t most = messages->data.count + 3 * (LSK_TAGS_MAX + draft->values.count);
	uint32_t *at;

	if (most > UINT32_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"there are over 4 billion stamps; analyse a shorter recording");
	message->path = messages->last_path = path_intern(messages, draft);
	message->data = messages->data.count;

	lsk_vec_reserve(&messages->data, most);
	at = messages->data.items + messages->data.count;
	for (uint32_t tags = draft->tags; tags; tags &= tags - 1)
		at = value_put(at, draft->tag_values[__builtin_ctz(tags)]);
	lsk_vec_for_each(value, &draft->values)
		at = value_put(at, *value);
	messages->data.count = at - messages->data.items;
	return 0;
}

static int begin_compare(const void *a, const void *b)
{
	const struct lsk_message *first = a, *second = b;

	return LSK_COMPARE(first->begin, second->begin) ?: LSK_COMPARE(first->data, second->data);
}

void lsk_messages_order(struct lsk_messages *messages)
{
	size_t count = messages->list.count, advances = 0, retreats = 0;

	for (size_t i = 1; i < count; i++) {
		advances += messages->list.items[i].begin > messages->list.items[i - 1].begin;
		retreats += messages->list.items[i].begin < messages->list.items[i - 1].begin;
	}
	messages->timed = 2 * (advances + retreats) >= count;
	if (retreats)
		lsk_vec_sort(&messages->list, begin_compare);
}

/* The step that passes @stage. -1 unless there is exactly one, and no step has counts. */
static int stage_position(const struct lsk_path *path, int stage)
{
	int position = -1;

	for (uint32_t i = 0; i < path->nr_steps; i++) {
		if ((path->steps[i].flags & LSK_STEP_COUNTED) ||
		    (path->steps[i].stage == stage && position >= 0))
			return -1;
		if (path->steps[i].stage == stage)
			position = i;
	}
	return position;
}

size_t lsk_messages_column(const struct lsk_messages *messages, int stage, uint64_t below,
			   uint64_t *column)
{
	int *positions = g_new(int, messages->paths.count);
	size_t count = 0;

	for (size_t i = 0; i < messages->paths.count; i++)
		positions[i] = stage_position(messages->paths.items[i], stage);
	lsk_vec_for_each(message, &messages->list) {
		if (message->ticks >= below)
			continue;
		/* Most messages need no walk along their steps. */
		if (message->ticks < UINT32_MAX && positions[message->path] >= 0)
			column[count++] =
				lsk_message_steps(messages, message)[positions[message->path]];
		else
			count += lsk_message_stage_ticks(messages, message, stage, &column[count]);
	}
	g_free(positions);
	return count;
}

char *lsk_message_id_format(const struct lsk_messages *messages, const struct lsk_message *message)
{
	if (messages->id_text.count)
		return lsk_strdup(messages->id_text.items + message->id);
	return lsk_format("%" PRIu64, message->id);
}

char *lsk_tag_value_format(const struct lsk_tag *tag, uint64_t value)
{
	if (tag->type == LSK_TAG_NAMED)
		return lsk_strdup(tag->names.list.items[value]);
	return lsk_stamp_tag_format(tag->type == LSK_TAG_PACKED, value);
}

const struct lsk_message *lsk_messages_find(const struct lsk_messages *messages, const char *id,
					    size_t *count)
{
	const char *text = messages->id_text.count ? messages->id_text.items : NULL;
	const struct lsk_message *slowest = NULL;
	bool takes_any = strcmp(id, "slowest") == 0;
	uint64_t number = 0;

	*count = 0;
	if (!text && !takes_any && !lsk_text_to_u64(id, &number))
		return NULL;
	lsk_vec_for_each(message, &messages->list) {
		bool has_id = text ? strcmp(text + message->id, id) == 0 : message->id == number;

		if (!has_id && !takes_any)
			continue;
		if (!slowest || message->ticks > slowest->ticks)
			slowest = message;
		*count += !takes_any;
	}
	return slowest;
}

void lsk_draft_free(struct lsk_draft *draft)
{
	lsk_vec_free(&draft->steps);
	lsk_vec_free(&draft->values);
}

void lsk_messages_free(struct lsk_messages *messages)
{
	for (unsigned int i = 0; i < messages->nr_tags; i++) {
		free(messages->tags[i].name);
		lsk_names_free(&messages->tags[i].names);
		lsk_vec_free(&messages->tags[i].numbers);
	}
	lsk_vec_for_each(thread, &messages->threads)
		free(thread->name);
	lsk_vec_free(&messages->list);
	free(messages->flight);
	lsk_names_free(&messages->stages);
	lsk_names_free(&messages->counters);
	lsk_vec_free(&messages->threads);
	lsk_vec_free(&messages->id_text);
	lsk_vec_free(&messages->paths);
	lsk_intern_free(&messages->path_index);
	lsk_vec_free(&messages->path_key);
	lsk_vec_free(&messages->data);
	*messages = (struct lsk_messages){ 0 };
}
