// SPDX-License-Identifier: GPL-2.0
#include "commands/record/names.h"

#include <string.h>

#include "capture/plan.h"

const struct lsk_bits_name lsk_branch_names[] = {
	{ "any", LSK_BRANCH_ANY },
	{ "any_call", LSK_BRANCH_CALL | LSK_BRANCH_INDIRECT_CALL | LSK_BRANCH_FAR },
	{ "call", LSK_BRANCH_CALL },
	{ "ind_call", LSK_BRANCH_INDIRECT_CALL },
	{ "any_ret", LSK_BRANCH_RETURN },
	{ "cond", LSK_BRANCH_CONDITIONAL },
	{ "ind_jmp", LSK_BRANCH_INDIRECT_JUMP },
	{ "jmp", LSK_BRANCH_JUMP },
	{ "far", LSK_BRANCH_FAR },
	{ "u", LSK_BRANCH_USER },
	{ "k", LSK_BRANCH_KERNEL },
	{ 0 },
};

const struct lsk_bits_name lsk_kevent_names[] = {
	{ "default", LSK_KEVENTS_DEFAULT },
	{ "irq", LSK_KEVENT_IRQ },
	{ "sched", LSK_KEVENT_SCHED },
	{ "fault", LSK_KEVENT_FAULT },
	{ "idle", LSK_KEVENT_IDLE },
	{ "syscall", LSK_KEVENT_SYSCALL },
	{ "smi", LSK_KEVENT_SMI },
	{ "freq", LSK_KEVENT_FREQUENCY },
	{ "none", 0 },
	{ 0 },
};

const struct lsk_bits_name lsk_trace_names[] = {
	{ "u", LSK_TRACE_USER },
	{ "k", LSK_TRACE_KERNEL },
	{ "cyc", LSK_TRACE_TIMING_NAMED | LSK_TRACE_CRYSTAL | LSK_TRACE_CYCLES },
	{ "mtc", LSK_TRACE_TIMING_NAMED | LSK_TRACE_CRYSTAL },
	{ "tsc", LSK_TRACE_TIMING_NAMED },
	{ 0 },
};

int lsk_bits_parse(const struct lsk_bits_name *names, const char *option, const char *list,
		   uint32_t *bits)
{
	for (const char *word = list;; word++) {
		int length = strcspn(word, ",");
		const struct lsk_bits_name *known = names;

		while (known->name &&
		       (strncasecmp(known->name, word, length) != 0 || known->name[length]))
			known++;
		if (!known->name)
			return lsk_fail(LSK_ERR_USAGE,
					"%s has no '%.*s'; see 'lowskid record --help'", option,
					length, word);
		*bits |= known->bits;
		word += length;
		if (!*word)
			return 0;
	}
}

void lsk_list_append(char **list, const char *item)
{
	char *before = *list;

	*list = before ? lsk_format("%s,%s", before, item) : lsk_strdup(item);
	free(before);
}

char *lsk_bits_format(const struct lsk_bits_name *names, uint32_t bits)
{
	char *list = NULL;

	for (; names->name; names++) {
		if (names->bits && (bits & names->bits) == names->bits) {
			lsk_list_append(&list, names->name);
			bits &= ~names->bits;
		}
	}
	return list ?: lsk_strdup("none");
}
