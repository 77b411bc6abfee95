// SPDX-License-Identifier: GPL-2.0
#include "commands/top/run.h"

#include "base/progress.h"

/* By then each ring has been emptied once. */
#define FIRST_REFRESH_US 700000
/* However heavy the capture is, reading it takes at most one part in so many of the time. */
#define READING_PART 5

enum lsk_top_phase lsk_top_wait(struct lsk_top *top, bool peeks)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&top->lock);

	while (!peeks && top->phase == LSK_TOP_RUNNING &&
	       g_cond_wait_until(&top->changed, &top->lock, top->due_us))
		continue;
	return top->phase;
}

int lsk_top_refresh(struct lsk_top *top, enum lsk_top_phase phase)
{
	int64_t began = g_get_monotonic_time(), read_us;
	int err;

	g_mutex_lock(&top->lock);
	top->reading = top->latest;
	read_us = top->latest_us;
	g_mutex_unlock(&top->lock);

	lsk_buckets_update(&top->buckets, &top->reading,
			   (double)(read_us - top->started_us) / G_USEC_PER_SEC);
	err = lsk_window_read(&top->window, phase != LSK_TOP_RUNNING);
	top->due_us = began + LSK_MAX((int64_t)(top->interval_ns / 1000),
				      READING_PART * (g_get_monotonic_time() - began));
	return err;
}

static void *show_run(void *context)
{
	struct lsk_top *top = context;
	int err = top->show(top);

	g_mutex_lock(&top->lock);
	top->failure = err;
	top->failure_message = lsk_strdup(lsk_error_message());
	top->is_shown = false;
	g_mutex_unlock(&top->lock);
	return NULL;
}

/* No thread may start before this, as the driver forks and the run blocks the signals. */
static bool reading_take(void *context, const struct lsk_cpu_reading *reading)
{
	struct lsk_top *top = context;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&top->lock);

	top->latest = *reading;
	top->latest_us = g_get_monotonic_time();
	if (!top->thread) {
		top->started_us = top->latest_us;
		top->due_us = top->started_us + FIRST_REFRESH_US;
		top->is_shown = true;
		top->thread = g_thread_new("lowskid-show", show_run, top);
	}
	return top->is_shown;
}

static int show_finish(struct lsk_top *top, const struct lsk_capture *capture, int err)
{
	bool was_quit;

	g_mutex_lock(&top->lock);
	was_quit = !top->is_shown;
	top->phase = err || capture->interrupted ? LSK_TOP_STOPPED : LSK_TOP_ENDED;
	top->latest = capture->reading;
	top->latest_us = top->started_us + (int64_t)(capture->seconds * G_USEC_PER_SEC);
	g_cond_signal(&top->changed);
	g_mutex_unlock(&top->lock);
	g_thread_join(top->thread);

	if (err)
		return err;
	if (top->failure)
		return lsk_fail(top->failure, "%s", top->failure_message);
	return was_quit ? 0 : capture->status;
}

int lsk_top_run(struct lsk_top *top)
{
	struct lsk_history *history = lsk_history_new((int64_t)(top->keep_ns / 1000));
	struct lsk_capture capture;
	int err;

	lsk_progress_disable();
	top->window.history = history;
	top->request.live = (struct lsk_live_request){ history, reading_take, top };
	err = lsk_capture_plan(&capture, &top->request);
	if (!err) {
		lsk_buckets_plan(&top->buckets, &capture);
		err = lsk_capture_run(&capture);
	}
	if (top->thread)
		err = show_finish(top, &capture, err);
	else if (!err)
		err = capture.status;

	lsk_window_free(&top->window);
	lsk_capture_free(&capture);
	lsk_buckets_free(&top->buckets);
	lsk_history_free(history);
	free(top->failure_message);
	return err;
}
