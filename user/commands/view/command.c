// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/files/create.h"
#include "commands/view/view.h"
#include "render/markup.h"
#include "render/prose.h"
#include "render/trust.h"

#define LOADED_PERCENT_LEAST 0.1

struct request {
	struct lsk_reading reading;
	const char *page;
	uint64_t over_ns;
};

static int page_write(const struct lsk_content *content, const char *path)
{
	g_autofree char *title = g_path_get_basename(content->reading->name);
	FILE *out = lsk_output_open(path);

	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_trust_warn(&content->profile);
	lsk_page_begin(out, title);
	if (content->reader->description->emulated)
		fputs("<p><b>" LSK_PROSE_EMULATED "</b></p>\n", out);
	lsk_page_print_content(content, NULL, out);
	lsk_page_end(out);
	return lsk_output_close(out, path);
}

/* A file's debug information takes a while to read. After a long wait, a little more is not felt. */
static void hot_files_load(const struct lsk_content *content, int64_t waited_us)
{
	int64_t until_us = g_get_monotonic_time() + waited_us / 2;
	struct lsk_annotation annotation;
	struct lsk_map loaded = { 0 };

	if (waited_us < G_USEC_PER_SEC)
		return;
	lsk_annotation_gather(&annotation, &content->profile, NULL, content->event, NULL);
	lsk_vec_for_each(function, &annotation.functions) {
		if ((*function)->percent < LOADED_PERCENT_LEAST ||
		    g_get_monotonic_time() > until_us)
			break;
		if (!lsk_map_insert(&loaded, (*function)->symbol->object->id)->number++)
			lsk_annotation_fill(&annotation, *function);
	}
	lsk_map_free(&loaded);
	lsk_annotation_free(&annotation);
}

static int content_browse(const struct lsk_content *content, int64_t waited_us)
{
	struct lsk_held_output held;
	struct lsk_browser *browser;

	lsk_held_output_begin(&held, false);
	hot_files_load(content, waited_us);
	browser = lsk_browser_open(&held, NULL);
	if (browser) {
		lsk_browser_show(browser, content, 0);
		while (lsk_browser_step(browser, -1) != LSK_BROWSER_QUIT)
			continue;
		lsk_browser_close(browser);
	}
	lsk_held_output_end(&held);
	return browser ? 0 : LSK_ERR_SYSTEM;
}

static int content_check(const struct lsk_content *content, bool is_page)
{
	if (content->profile.samples || content->messages.list.count)
		return 0;
	if (is_page && !content->profile.filter &&
	    (content->reader->description->kernel_events & LSK_KEVENT_SCHED))
		return 0;
	return lsk_fail(LSK_ERR_DATA, "there are no samples and no messages to show in %s; %s",
			content->reading->name,
			content->profile.filter ? "use fewer filters" :
						  "record for longer, or with a shorter period");
}

static int view_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_content content = {
		.reader = &request->reading.reader,
		.reading = &request->reading,
		.slow = { LSK_TAIL_PERCENTILE, request->over_ns, lsk_cmdline_has(cmdline, "over"),
			  .focuses = LSK_VIEW_FOCUSES },
	};
	int64_t began_us = g_get_monotonic_time();
	int err;

	if (!request->page && !lsk_browser_has_terminal())
		return lsk_fail(
			LSK_ERR_USAGE,
			"view needs a terminal that can move its cursor; -o FILE.html writes a page, and 'lowskid report' prints text");
	err = lsk_reading_open(&request->reading, cmdline);
	content.file = request->reading.path;
	if (!err)
		err = lsk_content_read(&content);
	if (!err)
		err = content_check(&content, request->page);
	if (!err)
		err = request->page ? page_write(&content, request->page) :
				      content_browse(&content, g_get_monotonic_time() - began_us);
	lsk_content_free(&content);
	lsk_reading_close(&request->reading);
	return err;
}

static const struct lsk_option options[] = {
	{ "output", 'o', "FILE", "write one HTML page that works offline",
	  LSK_TEXT(struct request, page) },
	{ "over", 0, "TIME", "the slow messages are those over this, and not the slowest 0.1%",
	  LSK_DURATION(struct request, over_ns) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_view = {
	.name = "view",
	.summary = "browse a capture in the terminal, or write it as a page",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Go from functions to their callers, source and instructions, and from slow messages to their timelines. ? lists the keys.",
	.examples = "lowskid view\n"
		    "lowskid view -o page.html perf.data",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	LSK_REQUEST(struct request, .page = NULL),
	.run = view_run,
};
