// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/transfers.h"

#include "base/files/file.h"

#define FILE_BYTES_MAX 4096

static uint64_t field_read(const char *text, const char *name)
{
	const char *at = text ? strstr(text, name) : NULL;

	return at ? strtoull(at + strlen(name), NULL, 10) : 0;
}

static void file_add(struct lsk_transfers transfers[2], const char *path, int sign)
{
	g_autofree char *text = lsk_file_read(path, FILE_BYTES_MAX, NULL);

	transfers[0].calls += sign * field_read(text, "syscr:");
	transfers[0].bytes += sign * field_read(text, "rchar:");
	transfers[1].calls += sign * field_read(text, "syscw:");
	transfers[1].bytes += sign * field_read(text, "wchar:");
}

void lsk_transfers_add(struct lsk_transfers transfers[2], const struct lsk_target *target, int sign)
{
	/* A process's counts include those of the children that it has waited for. */
	if (!target->pids.count) {
		file_add(transfers, "/proc/self/io", sign);
		file_add(transfers, "/proc/thread-self/io", -sign);
	}
	lsk_vec_for_each(pid, &target->pids) {
		g_autofree char *path = lsk_format("/proc/%u/io", *pid);

		file_add(transfers, path, sign);
	}
	/* A process that has gone leaves less than was taken off. */
	for (size_t i = 0; sign > 0 && i < 2; i++) {
		if (transfers[i].calls > INT64_MAX || transfers[i].bytes > INT64_MAX)
			transfers[i] = (struct lsk_transfers){ 0 };
	}
}
