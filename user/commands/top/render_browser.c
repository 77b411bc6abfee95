// SPDX-License-Identifier: GPL-2.0
#include "commands/top/render.h"
#include "commands/top/render_status.h"

#define HALF_LIFE_NS 2000000000ULL
/* How soon it sees that the capture is over. */
#define KEY_WAIT_MS 200

struct live {
	struct lsk_top *top;
	struct lsk_browser *browser;
	bool is_frozen; /* By the key. */
	bool is_still;	/* For any reason. */
	bool has_ended;
};

static const char keys[] =
	"f           freeze, or go on; while frozen, all kept samples weigh the same\n"
	"w           write the last seconds, which are shown, as a capture\n";

static void content_show(const struct live *live)
{
	const struct lsk_content *content = &live->top->window.content;
	const char *state = live->has_ended ? "Ended" : "Frozen";
	double seconds = (double)(content->span.until_ns - content->span.from_ns) / 1e9;
	lsk_notes status = { 0 };

	if (live->is_still)
		lsk_notes_add(&status, "%s: the last %.1f s, without decay; w saves them", state,
			      seconds);
	else
		lsk_notes_add(&status, "Live: the last %.1f s; a sample's weight halves in %.0f s",
			      seconds, HALF_LIFE_NS / 1e9);
	lsk_top_status_add(&status, live->top);
	lsk_browser_show(live->browser, content, live->is_still ? 0 : HALF_LIFE_NS);
	lsk_browser_set_status(live->browser, &status);
}

static void window_save(const struct live *live)
{
	const struct lsk_top_output *output = live->top->context;
	int err = lsk_window_save(&live->top->window, output->saved_path);
	g_autofree char *done = lsk_format("Wrote %s", output->saved_path);

	lsk_browser_notify(live->browser, err ? lsk_error_message() : done);
}

/* A message or a time that is being looked at would be gone from newer content. */
static int content_follow(struct live *live, enum lsk_top_phase phase)
{
	bool is_held = live->is_frozen || lsk_browser_holds_content(live->browser);
	bool is_due = phase == LSK_TOP_ENDED || g_get_monotonic_time() >= live->top->due_us;
	bool refreshes = is_due && !is_held && !live->has_ended;
	bool was_still = live->is_still;

	if (refreshes) {
		int err;

		lsk_browser_release(live->browser);
		err = lsk_top_refresh(live->top, phase);
		if (err)
			return err;
		live->has_ended = phase == LSK_TOP_ENDED;
	}
	live->is_still = is_held || live->has_ended;
	if (refreshes || live->is_still != was_still)
		content_show(live);
	return 0;
}

static int keys_serve(struct live *live)
{
	const struct lsk_top_output *output = live->top->context;

	for (;;) {
		enum lsk_top_phase phase = lsk_top_wait(live->top, true);
		int err = phase == LSK_TOP_STOPPED ? 0 : content_follow(live, phase);
		int key;

		if (err || phase == LSK_TOP_STOPPED)
			return err;
		lsk_held_output_trim(&output->held);
		key = lsk_browser_step(live->browser, KEY_WAIT_MS);
		if (key == LSK_BROWSER_QUIT)
			return 0;
		if (key == 'f')
			live->is_frozen = !live->is_frozen;
		if (key == 'w')
			window_save(live);
	}
}

int lsk_top_browse(struct lsk_top *top)
{
	const struct lsk_top_output *output = top->context;
	enum lsk_top_phase phase = lsk_top_wait(top, false);
	struct live live = { top, .has_ended = phase == LSK_TOP_ENDED };
	int err;

	if (phase == LSK_TOP_STOPPED)
		return 0;
	err = lsk_top_refresh(top, phase);
	if (err)
		return err;
	live.browser = lsk_browser_open(&output->held, keys);
	if (!live.browser)
		return LSK_ERR_SYSTEM;
	live.is_still = live.has_ended;
	content_show(&live);
	err = keys_serve(&live);
	lsk_browser_close(live.browser);
	return err;
}
