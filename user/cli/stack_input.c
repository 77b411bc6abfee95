// SPDX-License-Identifier: GPL-2.0
#include "cli/stack_input.h"

/* Samples of different events do not add up. Returns the index, or -1. */
static int event_find(const struct lsk_profile *profile, const char *name)
{
	const struct lsk_described_event *events = profile->description->events;
	size_t length = name ? strlen(name) : 0;
	int found = -1;

	for (size_t i = 0; i < profile->description->nr_events; i++) {
		if (!profile->events[i].samples ||
		    (name && strncasecmp(events[i].name, name, length) != 0))
			continue;
		if (name && !events[i].name[length])
			return (int)i;
		if (found < 0 && (!name || events[i].name[length] == ':'))
			found = (int)i;
	}
	return found;
}

static int no_samples_refuse(const struct lsk_reading *reading)
{
	const uint64_t *verdicts = reading->reader.filter.samples;

	if (verdicts[LSK_LEFT_OUT] || verdicts[LSK_HIDDEN])
		return lsk_fail(LSK_ERR_DATA, "no samples of %s pass the filters", reading->name);
	return lsk_fail(
		LSK_ERR_DATA,
		"there are no samples in %s; record for longer, or with a shorter period (-c)",
		reading->name);
}

int lsk_event_choose(const struct lsk_reading *reading, const struct lsk_profile *profile,
		     const char *event, const char *command)
{
	int found = event_find(profile, event);

	if (!profile->samples)
		return no_samples_refuse(reading);
	if (found < 0)
		return lsk_fail(
			LSK_ERR_DATA,
			"there are no samples of '%s' in %s; 'lowskid report' shows the events",
			event, reading->name);
	if (!event && profile->events[found].samples < profile->samples)
		lsk_note("the capture has several events; this is 'lowskid %s -e %s'", command,
			 profile->description->events[found].name);
	return found;
}

int lsk_stack_input_open(struct lsk_stack_input *input, const struct lsk_input *file,
			 struct lsk_stream *stream, const char *event, const char *command)
{
	int found, err = lsk_reading_start(&input->reading, stream, file->name);

	input->file = file;
	if (err || !stream)
		return err;
	lsk_profile_read(&input->profile, &input->reading.reader);
	found = lsk_event_choose(&input->reading, &input->profile, event, command);
	if (found < 0)
		return found;
	input->event = found;
	input->samples = input->profile.events[found].samples;
	return 0;
}

int lsk_stack_input_add(struct lsk_stack_input *input, struct lsk_flame *flame,
			struct lsk_flame_choice choice)
{
	struct lsk_filter *filter = &input->reading.reader.filter;
	int err;

	if (input->reading.reader.stream) {
		choice.event = input->event;
		lsk_flame_add_profile(flame, &input->profile, &choice);
		return 0;
	}
	err = lsk_flame_add_folded(flame, choice.side, input->file, filter);
	input->samples = filter->samples[LSK_KEPT];
	return err || input->samples ? err : no_samples_refuse(&input->reading);
}

void lsk_stack_input_close(struct lsk_stack_input *input)
{
	lsk_profile_free(&input->profile);
	lsk_reading_close(&input->reading);
}
