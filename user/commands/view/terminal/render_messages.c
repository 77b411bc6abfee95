// SPDX-License-Identifier: GPL-2.0
/* The screens of the slow messages, and of one's timeline. */
#include "commands/view/terminal/screen.h"

static void messages_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	const struct lsk_content *content = screens->content;
	size_t count = LSK_MIN(content->slowest.count, content->slow.focuses);

	screen->title = lsk_format("The %zu slowest of %s messages; a typical one takes %s", count,
				   LSK_COUNT(content->tail.whole.count),
				   LSK_TIME(content->tail.typical_ns));
	screen->heading =
		lsk_format("%10s %12s  %-12s %s", "Latency", "Id", "Grew most", "Top cause");
	for (size_t i = 0; i < count; i++) {
		const struct lsk_slow_message *slow = content->slowest.items[i];
		g_autofree char *id = lsk_message_id_format(&content->messages, slow->message);
		g_autofree char *place = lsk_place_format(&slow->top.where);

		lsk_screen_add(screen, LSK_STYLE_PLAIN,
			       lsk_format("%10s %12s  %-12s %s%s%s",
					  LSK_TIME(lsk_content_latency_ns(content, slow->message)),
					  id, content->messages.stages.list.items[slow->stage],
					  slow->top.cause ? slow->top.cause->name : "-",
					  place ? ", at " : "", place ?: ""));
	}
}

static void messages_enter(struct lsk_screen *screen, struct lsk_screens *screens)
{
	lsk_screens_push(screens, &lsk_message_screen)->message =
		screens->content->slowest.items[screen->cursor]->message;
}

static char *messages_command(const struct lsk_screen *screen, const struct lsk_screens *screens)
{
	(void)screen;
	return lsk_screens_command(screens,
				   (const char *const[]){ "tail", "--table", "slow", NULL });
}

const struct lsk_screen_ops lsk_messages_screen = { messages_fill, .enter = messages_enter,
						    .command = messages_command };

static void message_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	struct lsk_tail tail = screens->content->tail;
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = lsk_text_stream(&text, &size);

	tail.focus = lsk_tail_focus_find(&tail, screen->message);
	if (tail.focus)
		lsk_tail_print_timeline(&tail, LSK_OUTPUT_TEXT, out);
	else
		fputs("There were too many slow messages to examine this one. The command below does.",
		      out);
	fclose(out);
	screen->title = lsk_strdup("One message; Enter shows its samples");
	lsk_screen_add_text(screen, text);
}

/* Those of its time and, if it stayed on one thread, of that thread. */
static void message_enter(struct lsk_screen *screen, struct lsk_screens *screens)
{
	const struct lsk_messages *messages = &screens->content->messages;
	const struct lsk_stream *stream = screens->content->reader->stream;
	const struct lsk_message *message = screen->message;
	const struct lsk_path *path = lsk_message_path(messages, message);
	struct lsk_screen *samples = lsk_screens_push(screens, &lsk_functions_screen);
	struct lsk_zoom zoom = {
		.selection = { screens->zoom.selection.event,
			       .tid = messages->threads.items[path->steps[0].thread].tid },
		.time = { lsk_stream_time_to_ns(stream, message->begin),
			  lsk_stream_time_to_ns(stream, message->begin + message->ticks) },
	};

	zoom.selection.by_thread = zoom.selection.tid;
	for (uint32_t i = 0; i < path->nr_steps; i++)
		zoom.selection.by_thread &= path->steps[i].thread == path->steps[0].thread;
	samples->restores_zoom = true;
	samples->outer_zoom = screens->zoom;
	screens->zoom = zoom;
	lsk_screens_select(screens);
}

static char *message_command(const struct lsk_screen *screen, const struct lsk_screens *screens)
{
	g_autofree char *id = lsk_message_id_format(&screens->content->messages, screen->message);

	return lsk_screens_command(screens, (const char *const[]){ "tail", "--message", id, NULL });
}

const struct lsk_screen_ops lsk_message_screen = { message_fill, .enter = message_enter,
						   .command = message_command };
