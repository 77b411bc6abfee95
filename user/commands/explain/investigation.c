// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/investigation.h"

void lsk_step_skip(struct lsk_investigation *investigation, enum lsk_explain_step step,
		   const char *reason)
{
	char **skipped = &investigation->explanation.skipped[step];

	if (!*skipped)
		*skipped = lsk_strdup(reason);
}

bool lsk_step_end(struct lsk_investigation *investigation, enum lsk_explain_step step, int result)
{
	if (result < 0)
		lsk_step_skip(investigation, step, lsk_error_message());
	if (result > 0) {
		lsk_step_skip(investigation, step, "the program failed when it was run again");
		investigation->status = result;
	}
	return !result;
}

void lsk_investigation_free(struct lsk_investigation *investigation)
{
	if (investigation->explanation.tail)
		lsk_tail_free(&investigation->tail);
	lsk_explanation_free(&investigation->explanation);
	lsk_memory_free(&investigation->memory);
	lsk_reader_close(&investigation->memory_reader);
	lsk_locations_free(&investigation->locations);
	lsk_topdown_run_free(&investigation->topdown);
	lsk_roofline_free(&investigation->roofline);
	lsk_messages_free(&investigation->messages);
	lsk_account_free(&investigation->account);
	lsk_profile_free(&investigation->stacks);
	lsk_reader_close(&investigation->reader);
	lsk_use_free(&investigation->watch.use);
	lsk_target_free(&investigation->target);
}
