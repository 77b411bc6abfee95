// SPDX-License-Identifier: GPL-2.0
#include "query/account/account.h"

#include "query/account/running.h"
#include "query/account/waiting.h"

struct pass {
	struct lsk_running running;
	struct lsk_waiting waiting;
	/* The program's. The kernel's events may also be of other tasks. */
	struct lsk_map processes;
	struct lsk_map threads;
};

static void event_take(void *context, const struct lsk_event *event)
{
	struct pass *pass = context;
	bool is_followed = event->type == LSK_EVENT_SAMPLE || event->type == LSK_EVENT_BLOCK;

	if (is_followed || (event->type == LSK_EVENT_FORK &&
			    lsk_map_find(&pass->processes, event->fork.parent_pid)))
		lsk_map_insert(&pass->processes, event->pid);
	if (lsk_map_find(&pass->processes, event->pid))
		lsk_map_insert(&pass->threads, event->tid)->number = event->pid;

	if (event->type == LSK_EVENT_SAMPLE)
		lsk_running_add_sample(&pass->running, event);
	if (event->type == LSK_EVENT_BLOCK)
		lsk_waiting_add_stack(&pass->waiting, event);
}

static void span_take(void *context, const struct lsk_span *whole)
{
	struct pass *pass = context;
	const struct lsk_map_entry *thread = lsk_map_find(&pass->threads, whole->tid);
	struct lsk_span span = *whole;

	if (!thread || !span.tid || span.tid == LSK_ID_HIDDEN)
		return;
	span.pid = thread->number;
	if (span.kind == LSK_SPAN_FAULT)
		lsk_running_add_fault(&pass->running, &span);
	lsk_waiting_add_span(&pass->waiting, &span);
}

int lsk_account_read(struct lsk_account *account, struct lsk_reader *reader)
{
	const struct lsk_description *description = reader->description;
	const json_t *pids = json_object_get(json_object_get(description->json, "capture"), "pids");
	double seconds_per_tick = lsk_stream_ns_per_tick(reader->stream) / 1e9;
	struct pass pass = { .running.account = account,
			     .waiting = { account, description,
					  .seconds_per_tick = seconds_per_tick } };
	const struct lsk_tool tool = { &pass,
				       LSK_EVENT_BIT(LSK_EVENT_SAMPLE) |
					       LSK_EVENT_BIT(LSK_EVENT_BLOCK) |
					       LSK_EVENT_BIT(LSK_EVENT_FORK) |
					       LSK_EVENT_BIT(LSK_EVENT_COMM),
				       event_take, span_take, .until = description->stop_time };

	*account = (struct lsk_account){ .symbols = reader->symbols };
	if (!(description->kernel_events & LSK_KEVENT_SCHED) || !description->ended ||
	    description->flight_over_ns || description->nr_pauses || !json_array_size(pids))
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s lacks the switches of one program's whole run",
				lsk_stream_name(reader->stream));
	for (size_t i = 0; i < json_array_size(pids); i++)
		lsk_map_insert(&pass.processes, json_integer_value(json_array_get(pids, i)));

	lsk_reader_run(reader, &tool);
	lsk_running_finish(&pass.running, description, seconds_per_tick);
	lsk_waiting_finish(&pass.waiting);
	lsk_map_free(&pass.processes);
	lsk_map_free(&pass.threads);
	return 0;
}
