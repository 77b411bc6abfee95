// SPDX-License-Identifier: GPL-2.0
/* Answers rig-ctl. */

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

static atomic_int open_spans;

bool lsk_control_spanning(void)
{
	return open_spans > 0;
}

/* The other CPUs are still running, so each may be a block ahead of its figures. */
static void stats_collect(struct lsk_control *control)
{
	control->cpus = lsk_cpu_count;
	for (unsigned int i = 0; i < lsk_cpu_count; i++) {
		const struct lsk_cpu *cpu = lsk_cpus[i];
		uint64_t *stats = control->stats[i];

		memcpy(stats, cpu->stats, sizeof(cpu->stats));
		stats[LSK_STAT_USER_INSTRUCTIONS] = cpu->tallies[LSK_USER][LSK_INSTRUCTIONS];
		stats[LSK_STAT_USER_BRANCHES] = lsk_core_sum(cpu, LSK_SET_BRANCHES, BIT(LSK_USER));
		stats[LSK_STAT_KERNEL_INSTRUCTIONS] = lsk_core_kernel_instructions(cpu);
	}
}

static bool request_serve(struct lsk_cpu *cpu, struct lsk_control *control, const char *text,
			  FILE *out)
{
	switch (control->op) {
	case LSK_CONTROL_SPAN_BEGIN:
		open_spans++;
		stats_collect(control);
		return true;
	case LSK_CONTROL_SPAN_END:
		stats_collect(control);
		open_spans--;
		return true;
	case LSK_CONTROL_MSRS:
	case LSK_CONTROL_MSRS_ALL:
		lsk_msr_list(cpu, control->op == LSK_CONTROL_MSRS_ALL, out);
		return true;
	case LSK_CONTROL_SET:
		return lsk_option_set(text, out);
	default:
		fputs("model: no such request\n", out);
		return false;
	}
}

enum lsk_outcome lsk_control_serve(struct lsk_cpu *cpu, uint64_t address)
{
	struct lsk_control control;
	char text[sizeof(control.text)];
	FILE *out;

	if (!lsk_memory_read(address, &control, sizeof(control)))
		return LSK_OUTCOME_RUN;
	if (!lsk_guest_instrument())
		return LSK_OUTCOME_RETRY;

	snprintf(text, sizeof(text), "%.*s", (int)sizeof(text) - 1, control.text);
	memset(control.text, 0, sizeof(control.text));
	out = fmemopen(control.text, sizeof(control.text) - 1, "w");
	if (!out)
		abort();
	control.status =
		request_serve(cpu, &control, text, out) ? LSK_CONTROL_DONE : LSK_CONTROL_REFUSED;
	fclose(out);

	lsk_memory_write(address, &control, sizeof(control));
	lsk_core_wake_all();
	return LSK_OUTCOME_DONE;
}
