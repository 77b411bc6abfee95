// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#define FLUSH_WORDS (1U << 17)

struct build_id {
	struct stat file;
	size_t size;
	uint8_t bytes[LSK_BUILD_ID_MAX];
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

static void build_id_read(struct build_id *id, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const void *bytes;
	ssize_t size;
	Elf *elf;

	id->size = 0;
	if (fd < 0)
		return;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0) {
		id->size = LSK_MIN(size, LSK_BUILD_ID_MAX);
		memcpy(id->bytes, bytes, id->size);
	}
	elf_end(elf);
	close(fd);
}

static bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* NULL unless @path is the mapped file. */
static const struct build_id *build_id_at(struct lsk_sideband_log *log, const char *path,
					  ino_t inode)
{
	struct lsk_map_entry *entry;
	struct build_id *id;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || file.st_ino != inode)
		return NULL;
	entry = lsk_map_insert(&log->build_ids, inode);
	if (!entry->pointer)
		entry->pointer = lsk_alloc(sizeof(*id));
	id = entry->pointer;
	if (!file_is_same(&id->file, &file)) {
		id->file = file;
		build_id_read(id, path);
	}
	return id;
}

static const struct build_id *build_id_find(struct lsk_sideband_log *log,
					    const struct lsk_mapping *mapping)
{
	/* The link leads to the very file, even one that is deleted or in a container. */
	char *link = lsk_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
				mapping->start, mapping->start + mapping->size);
	const struct build_id *id = build_id_at(log, link, mapping->inode);

	free(link);
	return id ? id : build_id_at(log, mapping->path, mapping->inode);
}

void lsk_sideband_log_mapping(struct lsk_sideband_log *log, uint64_t tsc,
			      const struct lsk_mapping *mapping)
{
	const struct build_id *id = mapping->inode ? build_id_find(log, mapping) : NULL;
	struct lsk_sideband_mmap *record;

	record = lsk_sideband_log_add(log, LSK_SIDEBAND_MMAP, tsc, sizeof(*record), mapping->path);
	record->pid = mapping->pid;
	record->tid = mapping->tid;
	record->start = mapping->start;
	record->size = mapping->size;
	record->offset = mapping->offset;
	record->head.arg = id ? id->size : LSK_MIN(mapping->build_id_size, LSK_BUILD_ID_MAX);
	if (record->head.arg)
		memcpy(record->build_id, id ? id->bytes : mapping->build_id, record->head.arg);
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

void lsk_sideband_log_free(struct lsk_sideband_log *log)
{
	lsk_map_for_each(entry, &log->build_ids)
		free(entry->pointer);
	lsk_map_free(&log->build_ids);
	lsk_vec_free(&log->words);
}
