// SPDX-License-Identifier: GPL-2.0
#include "base/files/create.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/containers/map.h"
#include "base/files/destination.h"
#include "base/files/sudo.h"
#include "base/memory.h"

struct new_file {
	char *path;
	struct stat status;
	char *earlier; /* Where the file that had this name is now, or NULL. */
};

/* By descriptor, until each is closed. Only the main thread creates files. */
static struct lsk_map new_files;

/* Adds the way out to a refusal that root would not have met. */
static int refusal_explain(void)
{
	const struct lsk_sudo_user *user = lsk_sudo_user();

	if (!user || (errno != EACCES && errno != EPERM))
		return LSK_ERR_SYSTEM;
	return lsk_fail(
		LSK_ERR_SYSTEM,
		"%s; under sudo, files are written with the rights of user %s, so choose a place where that user may write, or unset SUDO_UID to be root throughout",
		lsk_error_message(), user->name);
}

/* Not every file system has RENAME_NOREPLACE. Without it, look first. */
static int rename_if_free(const char *from, const char *to)
{
	struct stat taken;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL)
		return -1;
	if (!lstat(to, &taken)) {
		errno = EEXIST;
		return -1;
	}
	return rename(from, to);
}

/* Returns its new name, or NULL. */
static char *earlier_move(const char *path)
{
	for (unsigned int number = 1;; number++) {
		char *aside = lsk_format("%s.%u", path, number);

		if (!rename_if_free(path, aside))
			return aside;
		lsk_error_set("cannot move the earlier %s to %s: %m", path, aside);
		free(aside);
		if (errno != EEXIST)
			return NULL;
	}
}

static void earlier_restore(const char *earlier, const char *path)
{
	int saved = errno;

	if (earlier && rename_if_free(earlier, path))
		lsk_warn("the earlier %s is now %s, and cannot be moved back: %m", path, earlier);
	errno = saved;
}

static int regular_create(const char *path, bool exists)
{
	char *earlier = exists ? earlier_move(path) : NULL;
	struct new_file *file;
	int fd;

	if (exists && !earlier)
		return LSK_ERR_SYSTEM;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0) {
		earlier_restore(earlier, path);
		free(earlier);
		return lsk_fail(LSK_ERR_SYSTEM, "cannot create %s: %m", path);
	}
	file = lsk_alloc(sizeof(*file));
	file->path = lsk_strdup(path);
	fstat(fd, &file->status);
	file->earlier = earlier;
	lsk_map_insert(&new_files, fd)->pointer = file;
	return fd;
}

static int destination_open(const struct lsk_destination *destination)
{
	int fd;

	switch (destination->kind) {
	case LSK_DESTINATION_DESCRIPTOR:
		fd = fcntl(destination->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		break;
	case LSK_DESTINATION_STREAM:
		fd = open(destination->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
		break;
	default:
		return regular_create(destination->path, destination->kind == LSK_DESTINATION_FILE);
	}
	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", destination->path);
	return fd;
}

int lsk_file_create(const char *path)
{
	struct lsk_destination destination;
	int result;

	lsk_sudo_rights_enter();
	result = lsk_destination_find(&destination, path);
	if (!result)
		result = destination_open(&destination);
	lsk_sudo_rights_leave();
	free(destination.path);
	return result == LSK_ERR_SYSTEM ? refusal_explain() : result;
}

/* Another run may have moved it aside, and have its own file under the name by now. */
static void new_file_remove(const struct new_file *file)
{
	struct stat now;

	if (!lstat(file->path, &now) && now.st_dev == file->status.st_dev &&
	    now.st_ino == file->status.st_ino)
		unlink(file->path);
}

/* The caller closes @fd. */
static void new_file_settle(int fd, bool keep)
{
	const struct lsk_map_entry *entry = lsk_map_find(&new_files, fd);
	struct new_file *file = entry ? entry->pointer : NULL;
	int saved = errno;

	if (!file)
		return;
	lsk_map_remove(&new_files, fd);
	if (keep && file->earlier)
		lsk_note("the earlier %s is now %s", file->path, file->earlier);
	if (!keep) {
		lsk_sudo_rights_enter();
		new_file_remove(file);
		earlier_restore(file->earlier, file->path);
		lsk_sudo_rights_leave();
	}
	free(file->earlier);
	free(file->path);
	free(file);
	errno = saved;
}

int lsk_file_close(int fd)
{
	new_file_settle(fd, true);
	return close(fd);
}

void lsk_file_discard(int fd)
{
	close(fd);
	new_file_settle(fd, false);
}

bool lsk_path_is_stdout(const char *path)
{
	struct lsk_destination destination;
	int err;

	lsk_sudo_rights_enter();
	err = lsk_destination_find(&destination, path);
	lsk_sudo_rights_leave();
	free(destination.path);
	return !err && destination.kind == LSK_DESTINATION_DESCRIPTOR &&
	       destination.fd == STDOUT_FILENO;
}

FILE *lsk_output_open(const char *path)
{
	FILE *out;
	int fd;

	if (!path || lsk_path_is_stdout(path))
		return stdout;
	fd = lsk_file_create(path);
	if (fd < 0)
		return NULL;
	out = fdopen(fd, "w");
	if (!out) {
		lsk_error_set("cannot write to %s: %m", path);
		lsk_file_discard(fd);
	}
	return out;
}

int lsk_output_close(FILE *out, const char *path)
{
	bool failed = ferror(out);
	int fd = fileno(out);

	/* main() checks standard output, for every command. */
	if (out == stdout)
		return 0;
	if (fclose(out))
		failed = true;
	new_file_settle(fd, !failed);
	if (failed)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	lsk_note("wrote %s", path);
	return 0;
}

void lsk_output_discard(FILE *out)
{
	int fd = fileno(out);

	if (out == stdout)
		return;
	fclose(out);
	new_file_settle(fd, false);
}

int lsk_directory_create(const char *path)
{
	int failed;

	lsk_sudo_rights_enter();
	failed = mkdir(path, 0700);
	lsk_sudo_rights_leave();
	if (!failed)
		return 0;
	lsk_error_set("cannot make %s: %m", path);
	return refusal_explain();
}

/* Not /tmp, which is often in memory. */
static const char *temp_parent(void)
{
	const char *parent = getenv("TMPDIR");

	return parent && *parent ? parent : "/var/tmp";
}

char *lsk_temp_directory_create(void)
{
	char *path = lsk_format("%s/lowskid.XXXXXX", temp_parent());
	bool made;

	lsk_sudo_rights_enter();
	made = mkdtemp(path);
	lsk_sudo_rights_leave();
	if (made)
		return path;
	lsk_error_set("cannot make a directory in %s: %m; set TMPDIR", temp_parent());
	free(path);
	return NULL;
}

int lsk_temp_file_create(void)
{
	char *path = lsk_format("%s/lowskid.XXXXXX", temp_parent());
	int fd;

	lsk_sudo_rights_enter();
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	lsk_sudo_rights_leave();
	free(path);
	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a file in %s: %m; set TMPDIR",
				temp_parent());
	return fd;
}
