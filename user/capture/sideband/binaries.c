// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/binaries.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/copy.h"
#include "base/files/file.h"
#include "base/files/sudo.h"
#include "symbols/files/cache.h"
#include "symbols/files/provenance.h"

void lsk_binaries_see(struct lsk_binaries *binaries, const struct lsk_seen_mapping *mapping,
		      const struct lsk_build_id *id)
{
	struct lsk_open_binary binary = { .id = *id };
	struct lsk_interned *seen;

	if (!id->size || mapping->path[0] != '/')
		return;
	seen = lsk_intern(&binaries->seen, id->bytes, id->size);
	if (seen->value)
		return;
	binary.fd = lsk_seen_mapping_open(mapping, id);
	if (binary.fd < 0)
		return;
	seen->value = seen;
	lsk_held_files_add(id, binary.fd);
	lsk_vec_push(&binaries->open, binary);
}

static bool file_is_unwritten(const struct lsk_open_binary *binary)
{
	struct stat now;

	/* Not by its ctime, which also changes when it is deleted or renamed. */
	return !fstat(binary->fd, &now) && now.st_ino == binary->seen.st_ino &&
	       now.st_size == binary->seen.st_size &&
	       lsk_timespec_ns(now.st_mtim) == lsk_timespec_ns(binary->seen.st_mtim);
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

	if (binary.fd < 0)
		return;
	if (file_is_unwritten(&binary) && file_is_elf(binary.fd))
		lsk_vec_push(&binaries->open, binary);
	else
		close(binary.fd);
}

void lsk_binaries_hash(struct lsk_binaries *binaries, struct lsk_spool *spool)
{
	LSK_VEC(struct lsk_file_hash) hashes = { 0 };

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
	lsk_spool_add(spool, LSK_CHUNK_HASHES, 0, hashes.items,
		      hashes.count * sizeof(*hashes.items));
	lsk_vec_free(&hashes);
}

static int binary_keep(const struct lsk_open_binary *binary, const char *path)
{
	struct stat kept, seen;

	/* A copy with debug information has the same id as a stripped one, and is worth more. */
	if (!stat(path, &kept) && !fstat(binary->fd, &seen) && kept.st_size >= seen.st_size) {
		lsk_cache_touch(path);
		return 0;
	}
	/* It may have been overwritten in place since. */
	if (binary->id.is_hash ? !file_is_unwritten(binary) :
				 !lsk_file_has_build_id(binary->fd, &binary->id))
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

void lsk_binaries_keep(struct lsk_binaries *binaries)
{
	/* The cache is the user's, and may hold links to anywhere: root must not follow those. */
	lsk_sudo_rights_enter();
	if (binaries->cache && cache_fill(binaries))
		lsk_warn("the binaries are not kept: %s; -N leaves them out", lsk_error_message());
	lsk_sudo_rights_leave();

	lsk_held_files_clear();
	lsk_vec_for_each(binary, &binaries->open)
		close(binary->fd);
	lsk_vec_free(&binaries->open);
	lsk_intern_free(&binaries->seen);
	free(binaries->cache);
	binaries->cache = NULL;
}
