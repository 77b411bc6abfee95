// SPDX-License-Identifier: GPL-2.0
/* Does nothing for a time, either asleep on a lock or spinning. */

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

#define USAGE "lock|spin MILLISECONDS"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool released;

static LSK_NAMED void *lock_wait(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

static LSK_NAMED void *flag_watch(void *unused)
{
	while (!released)
		__builtin_ia32_pause();
	return unused;
}

int main(int argc, char **argv)
{
	uint64_t milliseconds;
	pthread_t thread;

	if (argc != 3)
		lsk_usage_exit(USAGE);
	milliseconds = lsk_amount_parse(argv[2], USAGE);
	pthread_mutex_lock(&lock);
	if (pthread_create(&thread, NULL, strcmp(argv[1], "spin") ? lock_wait : flag_watch, NULL))
		return 1;
	usleep(milliseconds * 1000);
	released = 1;
	pthread_mutex_unlock(&lock);
	return pthread_join(thread, NULL);
}
