// SPDX-License-Identifier: GPL-2.0
/* Without a terminal: a table for each interval, which has that interval's samples and no others. */
#include <signal.h>

#include <lowskid/stamp.h>

#include "base/text.h"
#include "commands/top/render.h"
#include "commands/top/render_status.h"
#include "query/profile/selection.h"
#include "render/profile/rows.h"
#include "render/prose.h"

static const struct lsk_grouping by_function = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_DSO },
						 .nr_keys = 2 };

static void text_print(const struct lsk_top *top, const struct lsk_profile *part,
		       struct lsk_rows *rows, double seconds)
{
	const struct lsk_top_output *output = top->context;
	g_auto(lsk_notes) status = { 0 };

	lsk_top_status_add(&status, top);
	printf("Up to %.1f s\n", seconds);
	if (part->description->emulated)
		puts(LSK_PROSE_EMULATED);
	lsk_vec_for_each(line, &status) {
		lsk_text_print(stdout, *line);
		putchar('\n');
	}
	lsk_report_print_tables(part, rows, output->limit, stdout);
	putchar('\n');
}

static void json_print(const struct lsk_top *top, const struct lsk_profile *part,
		       const struct lsk_rows *rows, double seconds)
{
	json_auto_t *json = json_pack("{s:f, s:o, s:o}", "seconds", seconds, "samples",
				      lsk_json_count(part->samples), "rows",
				      lsk_report_rows_to_json(part, rows));

	lsk_top_status_set_fields(json, top);
	json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(12));
	putchar('\n');
}

static void interval_print(const struct lsk_top *top, uint64_t from, uint64_t until)
{
	const struct lsk_content *content = &top->window.content;
	const struct lsk_description *description = content->reader->description;
	const struct lsk_selection selection = { .of_all_events = true,
						 .from = from,
						 .until = until };
	const struct lsk_top_output *output = top->context;
	double seconds = (double)(g_get_monotonic_time() - top->started_us) / G_USEC_PER_SEC;
	struct lsk_profile part;
	struct lsk_rows rows;

	if (until)
		seconds -= (double)LSK_HISTORY_DELAY_US / G_USEC_PER_SEC;
	if (from && from < description->start_time)
		lsk_warn(
			"this interval's first samples were no longer kept; raise --keep, or lower -d or -F");
	lsk_profile_select(&part, &content->profile, &selection);
	lsk_rows_group(&rows, &part, &by_function);
	if (output->format == LSK_OUTPUT_JSON)
		json_print(top, &part, &rows, seconds);
	else
		text_print(top, &part, &rows, seconds);
	lsk_rows_free(&rows);
	lsk_profile_free(&part);
}

int lsk_top_print(struct lsk_top *top)
{
	enum lsk_top_phase phase = LSK_TOP_RUNNING;
	uint64_t from = 0;
	sigset_t signals;

	/* A reader that has seen enough then ends the capture in good order. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	/* An interval is printed once all of its samples have come. */
	top->due_us = top->started_us + (int64_t)(top->interval_ns / 1000) + LSK_HISTORY_DELAY_US;
	while (phase == LSK_TOP_RUNNING && !ferror(stdout)) {
		uint64_t until;
		int err;

		phase = lsk_top_wait(top, false);
		until = lsk_stamp_now();
		err = lsk_top_refresh(top, phase);
		if (err)
			return err;
		until -= (uint64_t)(LSK_HISTORY_DELAY_US * 1e3 /
				    lsk_stream_ns_per_tick(top->window.reader.stream));
		interval_print(top, from, phase == LSK_TOP_RUNNING ? until : 0);
		from = until + 1;
		fflush(stdout);
	}
	return 0;
}
