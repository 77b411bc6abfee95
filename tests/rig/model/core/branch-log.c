// SPDX-License-Identifier: GPL-2.0
/* The truth that a decoded trace is held to: every taken branch, as the core retired it. */

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>

#include "model.h"

const char *lsk_branch_log_dir = ".";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t number;
static FILE *file;

static void file_open(const struct lsk_cpu *cpu)
{
	char path[PATH_MAX];

	if (file)
		fclose(file);
	number = lsk_options.branch_log;
	snprintf(path, sizeof(path), "%s/branches-%" PRId64 ".txt", lsk_branch_log_dir, number);
	file = fopen(path, "we");
	if (!file)
		lsk_fault(cpu, "cannot write %s", path);
}

void lsk_branch_log(const struct lsk_cpu *cpu, uint64_t from, uint64_t to)
{
	pthread_mutex_lock(&lock);
	if (number != lsk_options.branch_log)
		file_open(cpu);
	if (file)
		fprintf(file, "%u 0x%" PRIx64 " 0x%" PRIx64 "\n", cpu->index, from, to);
	pthread_mutex_unlock(&lock);
}

void lsk_branch_log_flush(void)
{
	pthread_mutex_lock(&lock);
	if (file)
		fflush(file);
	pthread_mutex_unlock(&lock);
}
