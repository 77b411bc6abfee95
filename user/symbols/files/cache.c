// SPDX-License-Identifier: GPL-2.0
/* Each step down is from an open directory and refuses a link, so nothing outside is removed. */
#include "symbols/files/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/containers/vec.h"
#include "base/files/file.h"
#include "symbols/files/build_id.h"

#define SHARD_NAME "[0-9a-f][0-9a-f]"
/* The rest of an id. A copy that was interrupted has a suffix. */
#define FILE_NAME "+([0-9a-f])?(.+([[:alnum:]]))"

struct entry {
	const char *tree;
	char shard[3];
	char *name;
	uint64_t size;
	struct timespec used;
};

typedef LSK_VEC(struct entry) entry_vec;

void lsk_cache_touch(const char *path)
{
	utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

static int cache_lock(const char *cache, int how)
{
	int fd = open(cache, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* On a file system without locks, the cache must still be pruned. */
	if (fd >= 0 && flock(fd, how) && errno == EWOULDBLOCK) {
		close(fd);
		return -1;
	}
	return fd;
}

int lsk_cache_hold(const char *cache)
{
	return cache_lock(cache, LOCK_SH);
}

static DIR *directory_enter(int parent, const char *name)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !directory)
		close(fd);
	return directory;
}

static void shard_list(entry_vec *entries, DIR *tree, struct entry entry)
{
	DIR *shard = directory_enter(dirfd(tree), entry.shard);
	const struct dirent *file;
	struct stat status;

	if (!shard)
		return;
	while ((file = readdir(shard))) {
		if (fnmatch(FILE_NAME, file->d_name, FNM_EXTMATCH) ||
		    fstatat(dirfd(shard), file->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		entry.name = lsk_strdup(file->d_name);
		entry.size = status.st_size;
		entry.used = status.st_mtim;
		lsk_vec_push(entries, entry);
	}
	closedir(shard);
}

static void tree_list(entry_vec *entries, int cache, const char *name)
{
	DIR *tree = directory_enter(cache, name);
	const struct dirent *shard;

	if (!tree)
		return;
	while ((shard = readdir(tree))) {
		if (!fnmatch(SHARD_NAME, shard->d_name, 0))
			shard_list(entries, tree,
				   (struct entry){
					   name, .shard = { shard->d_name[0], shard->d_name[1] } });
	}
	closedir(tree);
}

static bool entry_remove(int cache, const struct entry *entry)
{
	DIR *tree = directory_enter(cache, entry->tree);
	DIR *shard = tree ? directory_enter(dirfd(tree), entry->shard) : NULL;
	bool is_removed = shard && !unlinkat(dirfd(shard), entry->name, 0);

	if (shard)
		closedir(shard);
	if (tree)
		closedir(tree);
	return is_removed;
}

static int entries_compare(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return LSK_COMPARE(lsk_timespec_ns(a->used), lsk_timespec_ns(b->used));
}

void lsk_cache_prune(const char *cache, uint64_t most_bytes, time_t spared_since)
{
	int fd = cache_lock(cache, LOCK_EX | LOCK_NB);
	entry_vec entries = { 0 };
	uint64_t bytes = 0;

	if (fd < 0)
		return;
	tree_list(&entries, fd, LSK_BUILD_ID_TREE);
	tree_list(&entries, fd, LSK_HASH_TREE);
	lsk_vec_sort(&entries, entries_compare);
	lsk_vec_for_each(entry, &entries)
		bytes += entry->size;
	lsk_vec_for_each(entry, &entries) {
		if (bytes > most_bytes && entry->used.tv_sec < spared_since &&
		    entry_remove(fd, entry))
			bytes -= entry->size;
		free(entry->name);
	}
	lsk_vec_free(&entries);
	close(fd);
}
