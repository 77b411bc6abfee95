// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/vec.h"

/* The files of sysfs claim a size of up to this, whatever they hold. */
#define SYSFS_CLAIM (64U << 10)

#define READ_STEP  4096
#define LINE_LIMIT (1 << 20)

int lsk_file_open_regular(const char *path)
{
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return lsk_fail(LSK_ERR_DATA, "it is not a regular file");
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? lsk_fail(LSK_ERR_SYSTEM, "%m") : fd;
}

char *lsk_file_read(const char *path, size_t limit, size_t *size)
{
	LSK_VEC(char) text = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t got = 1;
	bool too_large;

	if (fd < 0) {
		lsk_error_set("cannot open %s: %m", path);
		return NULL;
	}
	too_large = !fstat(fd, &status) && (uint64_t)status.st_size > LSK_MAX(limit, SYSFS_CLAIM);
	while (!too_large && got > 0 && text.count <= limit) {
		lsk_vec_reserve(&text, text.count + READ_STEP + 1);
		got = TEMP_FAILURE_RETRY(
			read(fd, text.items + text.count, text.room - text.count - 1));
		text.count += LSK_MAX(got, 0);
	}
	if (got < 0)
		lsk_error_set("cannot read %s: %m", path);
	else if (got)
		lsk_error_set("%s is larger than the limit of %zu bytes", path, limit);
	close(fd);
	if (got) {
		free(text.items);
		return NULL;
	}
	text.items[text.count] = '\0';
	if (size)
		*size = text.count;
	return text.items;
}

char *lsk_file_read_line(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;
	char *text;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	text = lsk_file_read(path, LINE_LIMIT, NULL);
	if (text)
		*strchrnul(text, '\n') = '\0';
	return text;
}

int lsk_file_write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err = 0;

	if (fd < 0 || lsk_file_write_all(fd, text, strlen(text)))
		err = lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	if (fd >= 0)
		close(fd);
	return err;
}

int lsk_file_write_all(int fd, const void *bytes, size_t size)
{
	const char *at = bytes;

	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (done < 0)
			return lsk_fail(LSK_ERR_SYSTEM, "%m");
		at += done;
		size -= done;
	}
	return 0;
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

static int move_aside(const char *path)
{
	for (unsigned int number = 1;; number++) {
		char *aside = lsk_format("%s.%u", path, number);
		bool moved = !rename_if_free(path, aside);
		bool taken = !moved && errno == EEXIST;

		if (moved)
			lsk_note("the earlier %s is now %s", path, aside);
		else
			lsk_error_set("cannot move the earlier %s to %s: %m", path, aside);
		free(aside);
		if (!taken)
			return moved ? 0 : LSK_ERR_SYSTEM;
	}
}

bool lsk_sudo_user(uid_t *uid, gid_t *gid)
{
	uint64_t user, group;

	if (geteuid() || !lsk_text_to_u64(getenv("SUDO_UID") ?: "", &user) ||
	    !lsk_text_to_u64(getenv("SUDO_GID") ?: "", &group))
		return false;
	*uid = user;
	*gid = group;
	return true;
}

static void give_to_sudo_user(int fd, const char *path)
{
	uid_t uid;
	gid_t gid;

	if (lsk_sudo_user(&uid, &gid) && fchown(fd, uid, gid))
		lsk_warn("%s stays root's: %m", path);
}

static int stream_open(const char *path)
{
	int fd;

	if (strcmp(path, "-") == 0)
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return fd < 0 ? lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path) : fd;
}

int lsk_file_create(const char *path)
{
	struct stat old;
	int fd;

	if (strcmp(path, "-") == 0)
		return stream_open(path);
	if (!stat(path, &old) && !S_ISREG(old.st_mode)) {
		if (S_ISCHR(old.st_mode) || S_ISFIFO(old.st_mode))
			return stream_open(path);
		return lsk_fail(LSK_ERR_USAGE, "%s is not a file; give a file's name", path);
	}
	if (!lstat(path, &old) && move_aside(path))
		return LSK_ERR_SYSTEM;

	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot create %s: %m", path);
	give_to_sudo_user(fd, path);
	return fd;
}

FILE *lsk_output_open(const char *path)
{
	FILE *out;
	int fd;

	if (!path || strcmp(path, "-") == 0)
		return stdout;
	fd = lsk_file_create(path);
	if (fd < 0)
		return NULL;
	out = fdopen(fd, "w");
	if (!out) {
		lsk_error_set("cannot write to %s: %m", path);
		close(fd);
	}
	return out;
}

int lsk_output_close(FILE *out, const char *path)
{
	bool failed = ferror(out);

	/* main() checks standard output, for every command. */
	if (out == stdout)
		return 0;
	if (fclose(out) || failed)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	lsk_note("wrote %s", path);
	return 0;
}
