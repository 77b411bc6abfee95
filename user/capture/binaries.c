// SPDX-License-Identifier: GPL-2.0
#include "capture/binaries.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/file.h"
#include "base/sudo.h"
#include "capture/sideband_log.h"

static bool file_has_id(int fd, const struct lsk_build_id *id)
{
	struct lsk_build_id found = lsk_build_id_read_file(fd);

	return memcmp(found.bytes, id->bytes, sizeof(id->bytes)) == 0;
}

/* Frees @path. */
static int matching_open(char *path, const struct lsk_build_id *id)
{
	int fd = lsk_file_open_regular(path);

	free(path);
	if (fd < 0 || file_has_id(fd, id))
		return fd;
	close(fd);
	return -1;
}

static int mapped_open(const struct lsk_seen_mapping *mapping, const struct lsk_build_id *id)
{
	int fd = matching_open(lsk_seen_mapping_link(mapping), id);

	if (fd < 0)
		fd = matching_open(lsk_format("/proc/%u/root%s", mapping->pid, mapping->path), id);
	return fd < 0 ? matching_open(lsk_strdup(mapping->path), id) : fd;
}

/* A copy with debug information has the same id as a stripped one, and is worth more. */
static bool cache_has(const char *cache, const struct lsk_open_binary *binary)
{
	char *path = lsk_build_id_path(cache, &binary->id, "");
	struct stat kept, seen;
	bool has = !stat(path, &kept) && !fstat(binary->fd, &seen) && kept.st_size >= seen.st_size;

	free(path);
	return has;
}

void lsk_binaries_see(struct lsk_binaries *binaries, const struct lsk_seen_mapping *mapping,
		      const struct lsk_build_id *id)
{
	struct lsk_open_binary binary = { .id = *id };
	struct lsk_interned *seen;

	if (!binaries->cache || !id->size || mapping->path[0] != '/')
		return;
	seen = lsk_intern(&binaries->seen, id->bytes, id->size);
	if (seen->value)
		return;
	binary.fd = mapped_open(mapping, id);
	if (binary.fd < 0)
		return;
	seen->value = seen;
	if (cache_has(binaries->cache, &binary))
		close(binary.fd);
	else
		lsk_vec_push(&binaries->open, binary);
}

static int cache_fill(const struct lsk_binaries *binaries)
{
	int err = 0;

	lsk_vec_for_each(binary, &binaries->open) {
		char *path = lsk_build_id_path(binaries->cache, &binary->id, "");

		/* It may have been overwritten in place since. */
		if (!err && file_has_id(binary->fd, &binary->id))
			err = lsk_copy_file(binary->fd, path);
		free(path);
	}
	return err;
}

void lsk_binaries_keep(struct lsk_binaries *binaries)
{
	/* The cache is the user's, and may hold links to anywhere: root must not follow those. */
	lsk_sudo_rights_enter();
	if (cache_fill(binaries))
		lsk_warn("the binaries are not kept: %s; -N leaves them out", lsk_error_message());
	lsk_sudo_rights_leave();

	lsk_vec_for_each(binary, &binaries->open)
		close(binary->fd);
	lsk_vec_free(&binaries->open);
	lsk_intern_free(&binaries->seen);
	free(binaries->cache);
	binaries->cache = NULL;
}
