// SPDX-License-Identifier: GPL-2.0
#include "capture/request.h"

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

bool lsk_request_names_events(const struct lsk_request *request)
{
	return request->events.count || request->mem_kinds;
}

bool lsk_request_names_sampling(const struct lsk_request *request)
{
	return lsk_request_names_events(request) || request->period || request->frequency ||
	       request->config.branches;
}

bool lsk_request_names_stacks(const struct lsk_request *request)
{
	return request->stacks != LSK_STACKS_AUTO && request->stacks != LSK_STACKS_NONE;
}

bool lsk_request_needs_driver(const struct lsk_request *request)
{
	const struct lsk_config *config = &request->config;

	if (request->target.driver != LSK_DRIVER_AUTO)
		return true;
	if (config->ring_bytes || config->pebs_bytes || config->max_rate || config->max_tasks)
		return true;
	return lsk_request_names_sampling(request) || lsk_request_names_stacks(request) ||
	       config->flags || config->kevents || request->stamp_counters || request->perfmon ||
	       request->trace.wanted;
}
