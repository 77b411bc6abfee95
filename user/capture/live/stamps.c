// SPDX-License-Identifier: GPL-2.0
#include "capture/live/stamps.h"

#include <string.h>

#include "format/stamps/layout.h"

struct description {
	uint32_t pid;
	uint32_t tid;
	uint32_t size;
	uint8_t json[];
};

/* The chunk is the recorder's own, so its blocks are whole. Returns the block's content. */
static const uint8_t *block_take(struct lsk_stamp_block *block, const void *chunk, size_t *at)
{
	const uint8_t *start = (const uint8_t *)chunk + *at;

	memcpy(block, start, sizeof(*block));
	*at += sizeof(*block) + block->size;
	return start + sizeof(*block);
}

static struct description *description_new(const uint8_t *text, uint32_t size)
{
	json_auto_t *json = json_loadb((const char *)text, size, 0, NULL);
	struct description *description = lsk_alloc(sizeof(*description) + size);

	description->pid = json_integer_value(json_object_get(json, "pid"));
	description->tid = json_integer_value(json_object_get(json, "tid"));
	description->size = size;
	memcpy(description->json, text, size);
	return description;
}

void lsk_live_rings_feed(struct lsk_live_rings *rings, const void *chunk, size_t size)
{
	for (size_t at = 0; at < size;) {
		struct lsk_stamp_block block;
		const uint8_t *content = block_take(&block, chunk, &at);

		if (block.type == LSK_BLOCK_RING)
			lsk_map_insert(&rings->descriptions, block.ring)->pointer =
				description_new(content, block.size);
	}
}

void lsk_live_rings_forget(struct lsk_live_rings *rings, uint32_t pid, uint32_t tid)
{
	LSK_VEC(uint64_t) gone = { 0 };

	lsk_map_for_each(entry, &rings->descriptions) {
		struct description *description = entry->pointer;

		if (description->pid != pid || (tid && description->tid != tid))
			continue;
		lsk_vec_push(&gone, entry->key);
		free(description);
	}
	lsk_vec_for_each(ring, &gone)
		lsk_map_remove(&rings->descriptions, *ring);
	lsk_vec_free(&gone);
}

static void block_add(GByteArray *bytes, struct lsk_stamp_block block, const uint8_t *content)
{
	g_byte_array_append(bytes, (const uint8_t *)&block, sizeof(block));
	g_byte_array_append(bytes, content, block.size);
}

int lsk_live_rings_write(const struct lsk_live_rings *rings, struct lsk_map *numbers,
			 const void *chunk, size_t size, struct lsk_writer *writer)
{
	g_autoptr(GByteArray) bytes = g_byte_array_sized_new(size);

	for (size_t at = 0; at < size;) {
		struct lsk_stamp_block block;
		const uint8_t *content = block_take(&block, chunk, &at);
		const struct description *description =
			lsk_map_pointer(&rings->descriptions, block.ring);
		struct lsk_map_entry *number;

		if (block.type == LSK_BLOCK_MARK)
			block_add(bytes, block, content);
		if (block.type != LSK_BLOCK_RECORDS || !description)
			continue;
		number = lsk_map_insert(numbers, block.ring);
		if (!number->number) {
			number->number = numbers->count;
			block_add(bytes,
				  (struct lsk_stamp_block){ LSK_BLOCK_RING, number->number - 1,
							    description->size },
				  description->json);
		}
		block.ring = number->number - 1;
		block_add(bytes, block, content);
	}
	return bytes->len ? lsk_writer_add(writer, LSK_CHUNK_STAMPS, 0, bytes->data, bytes->len) :
			    0;
}

void lsk_live_rings_free(struct lsk_live_rings *rings)
{
	lsk_map_free_full(&rings->descriptions, free);
}
