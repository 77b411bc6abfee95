// SPDX-License-Identifier: GPL-2.0
#include "base/files/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <glib.h>

#include "base/memory.h"
#include "base/text.h"

#define MOST_LINKS 40 /* As in Linux. */

static bool directory_lists_our_descriptors(const struct stat *directory)
{
	struct stat ours;

	return !stat("/proc/self/fd", &ours) && ours.st_dev == directory->st_dev &&
	       ours.st_ino == directory->st_ino;
}

/* lowskid opens all its own files with O_CLOEXEC, which no inherited descriptor has. */
static int descriptor_take(struct lsk_destination *destination)
{
	uint64_t fd;

	if (!lsk_text_to_u64(basename(destination->path), &fd) || fd > INT_MAX ||
	    fcntl(fd, F_GETFD) || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return lsk_fail(LSK_ERR_USAGE, "%s is not open for writing", destination->path);
	destination->kind = LSK_DESTINATION_DESCRIPTOR;
	destination->fd = fd;
	return 0;
}

/* The rule of fs.protected_symlinks, which the kernel cannot apply to a link that we read. */
static bool link_is_trusted(const struct stat *link, const struct stat *directory)
{
	const mode_t shared = S_ISVTX | S_IWOTH;

	return (directory->st_mode & shared) != shared || link->st_uid == directory->st_uid ||
	       link->st_uid == (uid_t)setfsuid(-1);
}

static int link_follow(struct lsk_destination *destination, int link, const char *parent)
{
	char target[PATH_MAX] = "";

	if (readlinkat(link, "", target, sizeof(target) - 1) < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot follow %s: %m", destination->path);
	free(destination->path);
	if (*target == '/' || strcmp(parent, ".") == 0)
		destination->path = lsk_strdup(target);
	else
		destination->path = lsk_format("%s/%s", parent, target);
	return 0;
}

/* Returns 1 if @fd is a link, whose target has then become @destination->path. */
static int entry_examine(struct lsk_destination *destination, int fd, const char *parent,
			 const struct stat *directory)
{
	struct statfs filesystem;
	struct stat status;

	if (fstat(fd, &status) || fstatfs(fd, &filesystem))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot examine %s: %m", destination->path);
	if (S_ISREG(status.st_mode)) {
		destination->kind = LSK_DESTINATION_FILE;
		return 0;
	}
	/* The links of procfs stand for open files, and only the kernel can follow them. */
	if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
	    (S_ISLNK(status.st_mode) && filesystem.f_type == PROC_SUPER_MAGIC)) {
		destination->kind = LSK_DESTINATION_STREAM;
		return 0;
	}
	if (!S_ISLNK(status.st_mode))
		return lsk_fail(LSK_ERR_USAGE, "%s is not a file; give a file's name",
				destination->path);
	if (!link_is_trusted(&status, directory))
		return lsk_fail(
			LSK_ERR_USAGE,
			"%s is another user's link in a directory that anyone may write to; give another name",
			destination->path);
	return link_follow(destination, fd, parent) ? LSK_ERR_SYSTEM : 1;
}

/* As entry_examine(). */
static int name_examine(struct lsk_destination *destination, const char *parent)
{
	struct stat directory;
	int fd, result;

	if (stat(parent, &directory))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot create %s: %m", destination->path);
	if (directory_lists_our_descriptors(&directory))
		return descriptor_take(destination);

	fd = open(destination->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot create %s: %m", destination->path);
	result = entry_examine(destination, fd, parent, &directory);
	close(fd);
	return result;
}

int lsk_destination_find(struct lsk_destination *destination, const char *path)
{
	*destination = (struct lsk_destination){ .path = lsk_strdup(path) };
	if (strcmp(path, "-") == 0) {
		destination->kind = LSK_DESTINATION_DESCRIPTOR;
		destination->fd = STDOUT_FILENO;
		return 0;
	}
	for (int links = 0; links <= MOST_LINKS; links++) {
		char *parent = g_path_get_dirname(destination->path);
		int result = name_examine(destination, parent);

		g_free(parent);
		if (result <= 0)
			return result;
	}
	return lsk_fail(LSK_ERR_USAGE, "%s leads through over %d links; give another name", path,
			MOST_LINKS);
}
