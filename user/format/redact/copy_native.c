// SPDX-License-Identifier: GPL-2.0
#include "format/native/chunks.h"
#include "format/native/rewrite.h"
#include "format/native/writer.h"
#include "format/redact/copy.h"

struct copy {
	struct lsk_chunks chunks;
	struct lsk_redaction *redaction;
	struct lsk_writer *writer;
	bool has_snapshots;
	LSK_VEC(char) bytes;
	lsk_word_vec words;
};

/* Whether the record stays. One whose text has no end is of no use to a reader. */
static bool record_redact(struct lsk_redaction *redaction, struct lsk_record *record, size_t size)
{
	struct lsk_sideband_mmap *mmap = (void *)record;
	struct lsk_sideband_comm *comm = (void *)record;
	struct lsk_event event;

	if (record->type == LSK_SIDEBAND_MMAP) {
		if (size <= sizeof(*mmap) || !memchr(mmap->path, '\0', size - sizeof(*mmap)))
			return false;
		event = (struct lsk_event){ .type = LSK_EVENT_MMAP,
					    .pid = mmap->pid,
					    .mmap = { .start = mmap->start, .path = mmap->path } };
		return lsk_redaction_apply(redaction, &event);
	}
	if (record->type != LSK_SIDEBAND_COMM)
		return true;
	if (size <= sizeof(*comm) || !memchr(comm->name, '\0', size - sizeof(*comm)))
		return false;
	event = (struct lsk_event){ .type = LSK_EVENT_COMM,
				    .tid = comm->tid,
				    .comm.name = comm->name };
	lsk_redaction_apply(redaction, &event);
	if (event.comm.name != comm->name)
		strncpy(comm->name, event.comm.name, size - sizeof(*comm));
	return true;
}

static int sideband_copy(struct copy *copy, const struct lsk_chunk *chunk)
{
	char *bytes = copy->bytes.items;
	size_t kept = 0, size;

	for (size_t at = 0; chunk->size - at >= sizeof(struct lsk_record); at += size) {
		struct lsk_record *record = (void *)(bytes + at);

		size = record->words * sizeof(uint64_t);
		if (!size || size > chunk->size - at)
			break;
		if (!record_redact(copy->redaction, record, size))
			continue;
		memmove(bytes + kept, record, size);
		kept += size;
	}
	if (!kept)
		return 0;
	return lsk_writer_add(copy->writer, chunk->kind, chunk->stream, bytes, kept);
}

static void sample_copy(struct copy *copy, const struct lsk_record *record)
{
	const struct lsk_record_sample *sample = (const void *)record;
	const struct lsk_record *part = lsk_sample_part_find(record, LSK_PART_USER_SNAPSHOT);
	struct lsk_user_snapshot snapshot = { .time = sample->tsc };
	struct lsk_rewrite rewrite = { .record = record };

	if (part && part->words * sizeof(uint64_t) > sizeof(snapshot.registers)) {
		memcpy(snapshot.registers, part + 1, sizeof(snapshot.registers));
		rewrite.count = lsk_redaction_find_stack(copy->redaction, sample->tid, &snapshot,
							 &rewrite.addresses);
	}
	lsk_rewrite_sample(&copy->words, &rewrite);
}

static int ring_copy(struct copy *copy, const struct lsk_chunk *chunk)
{
	copy->words.count = 0;
	lsk_records_for_each(record, copy->bytes.items, chunk->size) {
		if (record->type == LSK_RECORD_SAMPLE &&
		    record->words * sizeof(uint64_t) >= sizeof(struct lsk_record_sample))
			sample_copy(copy, record);
		else
			lsk_words_add(&copy->words, record, record->words);
	}
	if (!copy->words.count)
		return 0;
	return lsk_writer_add(copy->writer, chunk->kind, chunk->stream, copy->words.items,
			      copy->words.count * sizeof(uint64_t));
}

static int description_copy(struct copy *copy, const struct lsk_chunk *chunk)
{
	json_t *json = json_loadb(copy->bytes.items, chunk->size, 0, NULL);
	int err;

	if (!json_is_object(json)) {
		json_decref(json);
		json = json_array();
	}
	lsk_redaction_apply_to_description(json);
	err = lsk_writer_add_json(copy->writer, chunk->kind, json);
	json_decref(json);
	return err;
}

static int stored_copy(struct copy *copy, const struct lsk_chunk *chunk, bool wiped)
{
	size_t head = sizeof(struct lsk_chunk_header), size = head + chunk->stored_size;
	char *bytes = lsk_vec_reserve(&copy->bytes, size);

	if (!lsk_input_read(copy->chunks.input, chunk->offset, bytes, size))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot read all of %s", copy->chunks.input->name);
	if (wiped)
		memset(bytes + head, 0, chunk->stored_size);
	return lsk_writer_add_stored(copy->writer, bytes, size);
}

static int chunk_copy(struct copy *copy, const struct lsk_chunk *chunk)
{
	bool describes = chunk->kind == LSK_CHUNK_META || chunk->kind == LSK_CHUNK_END;
	bool has_stacks = chunk->kind == LSK_CHUNK_RING && copy->has_snapshots;

	if (copy->redaction->keeps_tasks && !has_stacks)
		return stored_copy(copy, chunk, false);
	if ((chunk->kind == LSK_CHUNK_JIT || chunk->kind == LSK_CHUNK_JITDUMP) &&
	    !lsk_map_find(&copy->redaction->processes, chunk->stream))
		return 0;
	if (!describes && !has_stacks && chunk->kind != LSK_CHUNK_SIDEBAND)
		return stored_copy(copy, chunk, false);
	/* Wipe a damaged chunk, since someone else might still recover names from it. */
	if (lsk_chunks_read(&copy->chunks, chunk, lsk_vec_reserve(&copy->bytes, chunk->size)))
		return stored_copy(copy, chunk, true);
	if (has_stacks)
		return ring_copy(copy, chunk);
	return describes ? description_copy(copy, chunk) : sideband_copy(copy, chunk);
}

int lsk_capture_copy_redacted(struct lsk_input *input, struct lsk_redaction *redaction,
			      const char *path)
{
	struct copy copy = { .redaction = redaction,
			     .writer = lsk_writer_open(path),
			     .has_snapshots = redaction->has_snapshots };
	int err;

	if (!copy.writer)
		return LSK_ERR_SYSTEM;
	err = lsk_chunks_open(&copy.chunks, input);
	for (size_t i = 0; !err && i < copy.chunks.index.count; i++)
		err = chunk_copy(&copy, &copy.chunks.index.items[i]);
	if (err)
		lsk_writer_discard(copy.writer);
	else
		err = lsk_writer_close(copy.writer);
	lsk_chunks_close(&copy.chunks);
	lsk_vec_free(&copy.bytes);
	lsk_vec_free(&copy.words);
	return err;
}
