// SPDX-License-Identifier: GPL-2.0
#include "capture/target.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/text.h"

bool lsk_target_measures_command(const struct lsk_target *target)
{
	return target->command && !target->all_tasks && !target->pids.count && !target->tids.count;
}

void lsk_target_allow_reruns(struct lsk_target *target, bool must_agree)
{
	if (!target->reruns)
		target->reruns = lsk_reruns_new(must_agree);
}

static int tasks_add(const lsk_id_vec *ids, lsk_id_vec *into, const char *kind)
{
	lsk_vec_for_each(id, ids) {
		if (kill(*id, 0) && errno == ESRCH)
			return lsk_fail(LSK_ERR_SYSTEM, "there is no %s %u", kind, *id);
		lsk_vec_push(into, *id);
	}
	return 0;
}

/* The module cannot allocate while it follows tasks, so it gets room for all that can exist. */
static uint32_t machine_max_tasks(void)
{
	g_autofree char *text = lsk_file_read_line("/proc/sys/kernel/threads-max");
	uint64_t threads;

	if (!text || !lsk_text_to_u64(text, &threads))
		threads = LSK_MAX_TASKS;
	return LSK_MIN(threads, LSK_MAX_TASKS);
}

int lsk_target_apply(const struct lsk_target *target, struct lsk_config *config)
{
	int err;

	lsk_cpuset_of_system(&config->cpus, "online");
	lsk_cpuset_for_each(cpu, &target->cpus) {
		if (!lsk_cpuset_has(&config->cpus, cpu))
			return lsk_fail(LSK_ERR_SYSTEM, "CPU %d is not on line; see lscpu", cpu);
	}
	if (lsk_cpuset_count(&target->cpus))
		config->cpus = target->cpus;
	if (!target->all_tasks && !target->no_inherit)
		config->flags |= LSK_CAPTURE_INHERIT;
	if (target->pids.count + target->tids.count && !target->no_inherit)
		config->flags |= LSK_CAPTURE_DESCENDANTS;
	config->is_delayed = lsk_target_is_delayed(target);
	if (target->function)
		lsk_vec_push(&config->tids, gettid());
	else if (!config->max_tasks)
		config->max_tasks = machine_max_tasks();

	err = tasks_add(&target->pids, &config->pids, "process");
	return err ? err : tasks_add(&target->tids, &config->tids, "thread");
}

void lsk_target_free(struct lsk_target *target)
{
	lsk_vec_free(&target->pids);
	lsk_vec_free(&target->tids);
	lsk_reruns_free(target->reruns);
	target->reruns = NULL;
}
