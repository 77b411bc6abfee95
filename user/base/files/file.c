// SPDX-License-Identifier: GPL-2.0
#include "base/files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/containers/vec.h"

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
