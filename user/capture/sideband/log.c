// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/log.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "capture/sideband/moved_text.h"
#include "symbols/files/provenance.h"
#include "symbols/jit/jit.h"

#define FLUSH_WORDS (1U << 17)

/* More libraries than any program has that moves their text. */
#define TEXTS_MAX 1024

struct range {
	uint64_t start;
	uint64_t end;
};

typedef LSK_VEC(struct range) range_vec;

struct build_id {
	struct stat file;
	struct lsk_build_id id;
};

void *lsk_sideband_log_add(struct lsk_sideband_log *log, enum lsk_sideband_type type, uint64_t tsc,
			   size_t size, const char *text)
{
	size_t length = text ? strnlen(text, PATH_MAX) : 0;
	size_t words = (size + (text ? length + 1 : 0) + 7) / 8;
	struct lsk_record_timed *record;

	if (log->words.count >= FLUSH_WORDS)
		lsk_sideband_log_flush(log);
	lsk_vec_reserve(&log->words, log->words.count + words);
	record = memset(log->words.items + log->words.count, 0, words * 8);
	log->words.count += words;

	record->head.type = type;
	record->head.words = words;
	record->tsc = tsc;
	if (text)
		memcpy((char *)record + size, text, length);
	return record;
}

static struct lsk_build_id build_id_read(const char *path)
{
	struct lsk_build_id id = { 0 };
	int fd = lsk_file_open_regular(path);

	if (fd >= 0) {
		id = lsk_build_id_read_file(fd);
		close(fd);
	}
	return id;
}

static bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
	       lsk_timespec_ns(a->st_ctim) == lsk_timespec_ns(b->st_ctim);
}

/* A new file may get the inode of the one that it replaces. */
static bool file_is_younger(const struct stat *file, int64_t age_ns)
{
	struct timespec now;
	int64_t written, changed;

	clock_gettime(CLOCK_REALTIME, &now);
	written = lsk_timespec_ns(now) - lsk_timespec_ns(file->st_mtim);
	changed = lsk_timespec_ns(now) - lsk_timespec_ns(file->st_ctim);
	/* A time in the future comes from another machine's clock. */
	return LSK_MIN(written, changed) >= 0 && LSK_MAX(written, changed) < age_ns;
}

/* NULL unless @path is the mapped file. */
static const struct build_id *build_id_at(struct lsk_sideband_log *log, const char *path,
					  const struct lsk_seen_mapping *mapping)
{
	struct build_id *id;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || file.st_ino != mapping->inode ||
	    file_is_younger(&file, mapping->age_ns))
		return NULL;
	id = lsk_map_object(&log->build_ids, mapping->inode, sizeof(*id));
	if (file_is_same(&id->file, &file))
		return id;
	id->file = file;
	id->id = build_id_read(path);
	if (!id->id.size)
		lsk_binaries_see_without_id(log->binaries, path, &file);
	return id;
}

static const struct build_id *build_id_find(struct lsk_sideband_log *log,
					    const struct lsk_seen_mapping *mapping)
{
	g_autoptr(GPtrArray) paths = lsk_seen_mapping_list_paths(mapping);
	const struct build_id *found = NULL;

	for (size_t i = 0; !found && i < paths->len; i++)
		found = build_id_at(log, paths->pdata[i], mapping);
	return found;
}

static void mapping_add(struct lsk_sideband_log *log, uint64_t tsc,
			const struct lsk_seen_mapping *mapping)
{
	const struct build_id *found = mapping->inode ? build_id_find(log, mapping) : NULL;
	struct lsk_build_id id = { .size = LSK_MIN(mapping->build_id_size, LSK_BUILD_ID_MAX) };
	struct lsk_sideband_mmap *record;

	if (found)
		id = found->id;
	else if (id.size)
		memcpy(id.bytes, mapping->build_id, id.size);
	lsk_binaries_see(log->binaries, mapping, &id);
	if (lsk_jit_may_be_in(mapping->path))
		lsk_jits_see(&log->jits, mapping->pid);
	if (lsk_jitdump_is_path(mapping->path))
		lsk_jits_see_dump(&log->jits, mapping);

	record = lsk_sideband_log_add(log, LSK_SIDEBAND_MMAP, tsc, sizeof(*record), mapping->path);
	record->pid = mapping->pid;
	record->tid = mapping->tid;
	record->start = mapping->start;
	record->size = mapping->size;
	record->offset = mapping->offset;
	record->head.arg = id.size;
	if (id.size) {
		memcpy(record->build_id, id.bytes, id.size);
	} else if (found) {
		record->head.flags = LSK_MMAP_STATE;
		record->state = lsk_file_state_of(&found->file);
	} else if (mapping->inode) {
		record->head.flags = LSK_MMAP_GONE;
	}
}

/* A JIT maps memory all the time, and reading its maps file each time would slow it. */
static bool mapping_may_be_moved_text(struct lsk_sideband_log *log, uint64_t tsc,
				      const struct lsk_seen_mapping *mapping)
{
	range_vec *texts = lsk_map_object(&log->texts, mapping->pid, sizeof(*texts));
	const struct range own = { mapping->start, mapping->start + mapping->size };

	if (!lsk_jit_may_be_in(mapping->path)) {
		if (texts->count < TEXTS_MAX)
			lsk_vec_push(texts, own);
		return false;
	}
	lsk_vec_for_each(text, texts) {
		if (text->start < own.end && own.start < text->end)
			return true;
	}
	return !tsc && mapping->adjoins_file;
}

void lsk_sideband_log_mapping(struct lsk_sideband_log *log, uint64_t tsc,
			      const struct lsk_seen_mapping *mapping)
{
	struct lsk_moved_text moved;

	if (!mapping_may_be_moved_text(log, tsc, mapping) ||
	    !lsk_moved_text_find(&moved, mapping)) {
		mapping_add(log, tsc, mapping);
		return;
	}
	mapping_add(log, tsc, &moved.mapping);
	free(moved.path);
}

static void texts_free(void *pointer)
{
	range_vec *texts = pointer;

	if (texts)
		lsk_vec_free(texts);
	free(texts);
}

void lsk_sideband_log_exit(struct lsk_sideband_log *log, uint32_t pid)
{
	texts_free(lsk_map_pointer(&log->texts, pid));
	lsk_map_remove(&log->texts, pid);
	lsk_jits_see_exit(&log->jits, pid);
}

void lsk_sideband_log_name(struct lsk_sideband_log *log, uint64_t tsc, uint32_t pid, uint32_t tid,
			   const char *name, bool exec)
{
	struct lsk_sideband_comm *record;

	record = lsk_sideband_log_add(log, LSK_SIDEBAND_COMM, tsc, sizeof(*record), name);
	record->head.flags = exec ? LSK_COMM_EXEC : 0;
	record->pid = pid;
	record->tid = tid;
}

void lsk_sideband_log_flush(struct lsk_sideband_log *log)
{
	lsk_spool_add(log->spool, LSK_CHUNK_SIDEBAND, 0, log->words.items, log->words.count * 8);
	log->words.count = 0;
}

void lsk_sideband_log_finish(struct lsk_sideband_log *log)
{
	lsk_file_hash_vec hashes;

	lsk_jits_spool(&log->jits, log->spool);
	hashes = lsk_binaries_hash(log->binaries);
	lsk_spool_add(log->spool, LSK_CHUNK_HASHES, 0, hashes.items,
		      hashes.count * sizeof(*hashes.items));
	lsk_vec_free(&hashes);
	lsk_binaries_keep(log->binaries);
	lsk_map_free_full(&log->build_ids, free);
	lsk_map_free_full(&log->texts, texts_free);
	lsk_vec_free(&log->words);
}
