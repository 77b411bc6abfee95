// SPDX-License-Identifier: GPL-2.0
#include "base/files/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/sudo.h"
#include "base/memory.h"

#define STEP_BYTES (1U << 30)

/* Whatever goes wrong here shows when the file is made. */
static void parents_make(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

static int file_send(int to, int from)
{
	off_t offset = 0;
	ssize_t sent;

	do {
		sent = TEMP_FAILURE_RETRY(sendfile(to, from, &offset, STEP_BYTES));
	} while (sent > 0);
	return sent ? LSK_ERR_SYSTEM : 0;
}

static int copy_make(int from, const void *bytes, size_t size, const char *path)
{
	char *draft = lsk_format("%s.XXXXXX", path);
	int fd, err = LSK_ERR_SYSTEM;

	lsk_sudo_rights_enter();
	parents_make(draft);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd >= 0) {
		err = bytes ? lsk_file_write_all(fd, bytes, size) : file_send(fd, from);
		if (close(fd) || err || rename(draft, path))
			err = LSK_ERR_SYSTEM;
	}
	if (err)
		lsk_error_set("cannot write %s: %m", path);
	if (err && fd >= 0)
		unlink(draft);
	lsk_sudo_rights_leave();
	free(draft);
	return err;
}

int lsk_copy_file(int from, const char *path)
{
	return copy_make(from, NULL, 0, path);
}

int lsk_copy_bytes(const void *bytes, size_t size, const char *path)
{
	return copy_make(-1, bytes, size, path);
}
