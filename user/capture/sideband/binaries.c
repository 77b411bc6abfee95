// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/binaries.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/copy.h"
#include "base/files/file.h"
#include "base/files/sudo.h"
#include "symbols/files/cache.h"
#include "symbols/files/provenance.h"

static struct lsk_open_binary *binary_find(const struct lsk_binaries *binaries, const void *key,
					   size_t size)
{
	const struct lsk_interned *seen = lsk_intern_find(&binaries->seen, key, size);

	return seen ? &binaries->open.items[GPOINTER_TO_SIZE(seen->value) - 1] : NULL;
}

/* It takes the place of an earlier one with the same key. */
static void binary_add(struct lsk_binaries *binaries, const void *key, size_t size,
		       const struct lsk_open_binary *binary)
{
	struct lsk_open_binary *earlier = binary_find(binaries, key, size);

	g_mutex_lock(&binaries->lock);
	if (earlier) {
		close(earlier->fd);
		*earlier = *binary;
	} else {
		lsk_vec_push(&binaries->open, *binary);
		lsk_intern(&binaries->seen, key, size)->value =
			GSIZE_TO_POINTER(binaries->open.count);
	}
	g_mutex_unlock(&binaries->lock);
}

static bool file_is_unwritten(const struct lsk_open_binary *binary)
{
	struct stat now;

	/* Not by its ctime, which also changes when it is deleted or renamed. */
	return !fstat(binary->fd, &now) && now.st_ino == binary->seen.st_ino &&
	       now.st_size == binary->seen.st_size &&
	       lsk_timespec_ns(now.st_mtim) == lsk_timespec_ns(binary->seen.st_mtim);
}

/* It may have been overwritten in place since it was opened. */
static bool binary_is_intact(const struct lsk_open_binary *binary, const struct lsk_build_id *id)
{
	if (!id->size || id->is_hash)
		return file_is_unwritten(binary);
	return lsk_file_has_build_id(binary->fd, id);
}

void lsk_binaries_see(struct lsk_binaries *binaries, const struct lsk_seen_mapping *mapping,
		      const struct lsk_build_id *id)
{
	struct lsk_open_binary binary = { .id = *id };
	const struct lsk_open_binary *earlier;

	if (!id->size || mapping->path[0] != '/')
		return;
	earlier = binary_find(binaries, id->bytes, id->size);
	if (earlier && (file_is_unwritten(earlier) || binary_is_intact(earlier, id)))
		return;
	binary.fd = lsk_seen_mapping_open(mapping, id);
	if (binary.fd < 0)
		return;
	fstat(binary.fd, &binary.seen);
	binary_add(binaries, id->bytes, id->size, &binary);
}

static bool file_is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

void lsk_binaries_see_without_id(struct lsk_binaries *binaries, const char *path,
				 const struct stat *file)
{
	struct lsk_open_binary binary = { .seen = *file, .fd = lsk_file_open_regular(path) };
	const struct lsk_file_state state = lsk_file_state_of(file);

	if (binary.fd < 0)
		return;
	if (file_is_unwritten(&binary) && file_is_elf(binary.fd))
		binary_add(binaries, &state, sizeof(state), &binary);
	else
		close(binary.fd);
}

int lsk_binaries_open(struct lsk_binaries *binaries, const struct lsk_build_id *id,
		      const struct lsk_file_state *state)
{
	const struct lsk_open_binary *binary;
	int fd = -1;

	g_mutex_lock(&binaries->lock);
	binary = id->size ? binary_find(binaries, id->bytes, id->size) :
			    binary_find(binaries, state, sizeof(*state));
	if (binary && binary_is_intact(binary, id))
		fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	g_mutex_unlock(&binaries->lock);
	return fd;
}

lsk_file_hash_vec lsk_binaries_hash(struct lsk_binaries *binaries)
{
	lsk_file_hash_vec hashes = { 0 };

	lsk_vec_for_each(binary, &binaries->open) {
		struct lsk_file_hash hash = { .state = lsk_file_state_of(&binary->seen) };
		struct lsk_build_id id;

		if (binary->id.size)
			continue;
		id = lsk_build_id_hash_file(binary->fd);
		if (!id.size || !file_is_unwritten(binary))
			continue;
		binary->id = id;
		memcpy(hash.sha1, id.bytes, sizeof(hash.sha1));
		lsk_vec_push(&hashes, hash);
	}
	return hashes;
}

static int binary_keep(const struct lsk_open_binary *binary, const char *path)
{
	struct stat kept, seen;

	/* A copy with debug information has the same id as a stripped one, and is worth more. */
	if (!stat(path, &kept) && !fstat(binary->fd, &seen) && kept.st_size >= seen.st_size) {
		lsk_cache_touch(path);
		return 0;
	}
	if (!binary_is_intact(binary, &binary->id))
		return 0;
	return lsk_copy_file(binary->fd, path);
}

static int cache_fill(const struct lsk_binaries *binaries)
{
	/* File times come from a coarser clock. */
	time_t began = time(NULL) - 1;
	int held = lsk_cache_hold(binaries->cache), err = 0;

	lsk_vec_for_each(binary, &binaries->open) {
		g_autofree char *path = lsk_build_id_path(binaries->cache, &binary->id, "");

		if (!err && binary->id.size)
			err = binary_keep(binary, path);
	}
	if (held >= 0)
		close(held);
	lsk_cache_prune(binaries->cache, LSK_CACHE_MAX_BYTES, began);
	return err;
}

void lsk_binaries_keep(const struct lsk_binaries *binaries)
{
	/* The cache is the user's, and may hold links to anywhere: root must not follow those. */
	lsk_sudo_rights_enter();
	if (binaries->cache && cache_fill(binaries))
		lsk_warn("the binaries are not kept: %s; -N leaves them out", lsk_error_message());
	lsk_sudo_rights_leave();
}

void lsk_binaries_free(struct lsk_binaries *binaries)
{
	lsk_vec_for_each(binary, &binaries->open)
		close(binary->fd);
	lsk_vec_free(&binaries->open);
	lsk_intern_free(&binaries->seen);
	free(binaries->cache);
	g_mutex_clear(&binaries->lock);
}
