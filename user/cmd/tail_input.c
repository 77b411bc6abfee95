// SPDX-License-Identifier: GPL-2.0
#include "cmd/tail_input.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/message_stamps.h"

static int pids_take(struct lsk_message_options *options, const char *list)
{
	char *copy = lsk_strdup(list), *rest = copy;
	int err = 0;

	while (rest && !err) {
		uint64_t pid = 0;

		err = lsk_option_number("-p", strsep(&rest, ","), 1, INT32_MAX, &pid);
		lsk_vec_push(&options->pids, pid);
	}
	free(copy);
	return err;
}

int lsk_message_option(struct lsk_message_options *options, int option)
{
	switch (option) {
	case 'p':
		return pids_take(options, optarg);
	case LSK_OPTION_UNIT:
		options->csv.unit = optarg;
		return 0;
	case LSK_OPTION_TIMES:
		options->csv.times = optarg;
		return 0;
	case LSK_OPTION_ID:
		options->csv.id = optarg;
		return 0;
	case LSK_OPTION_TAGS:
		options->csv.tags = optarg;
		return 0;
	case LSK_OPTION_DECIMAL:
		options->csv.decimal = optarg[0];
		if (strcmp(optarg, ".") == 0 || strcmp(optarg, ",") == 0)
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--decimal takes . or , and not '%s'", optarg);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

int lsk_message_file_open(struct lsk_message_file *file, const char *path)
{
	int err;

	*file = (struct lsk_message_file){ 0 };
	err = lsk_input_open(&file->input, path);
	if (err)
		return err;
	if (!file->input.size)
		return lsk_fail(LSK_ERR_DATA, "%s is empty", file->input.name);

	if (!lsk_stream_recognise(&file->input))
		return 0;
	file->stream = lsk_stream_open_input(&file->input);
	return file->stream ? 0 : LSK_ERR_DATA;
}

int lsk_message_file_read(struct lsk_message_file *file, const struct lsk_message_options *options)
{
	struct lsk_messages *messages = &file->messages;
	const char *name = file->input.name;
	int err;

	if (file->stream && lsk_stream_description(file->stream)->from_perf)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is perf's, and has no stamps; use 'lowskid record'", name);
	if (file->stream)
		err = lsk_messages_read_stamps(messages, file->stream, options->pids.items,
					       options->pids.count);
	else
		err = lsk_messages_read_csv(messages, &file->input, &options->csv);
	if (err || messages->list.count)
		return err;

	if (messages->incomplete)
		return lsk_fail(LSK_ERR_DATA,
				"none of the %" PRIu64 " messages in %s is whole; each needs %s",
				messages->incomplete, name,
				file->stream ? "lsk_stamp_begin() and lsk_stamp_end() with one id" :
					       "its first and its last time");
	if (!file->stream)
		return lsk_fail(LSK_ERR_DATA, "%s has no rows with those times", name);
	if (!messages->threads.count)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no stamps; mark the program's stages with <lowskid/stamp.h>", name);
	return lsk_fail(LSK_ERR_DATA, "%s has no messages%s", name,
			options->pids.count ?
				" of those processes" :
				"; the program made none, or left its stampers paused");
}

void lsk_message_file_close(struct lsk_message_file *file)
{
	lsk_messages_free(&file->messages);
	lsk_stream_close(file->stream);
	if (file->input.name)
		lsk_input_close(&file->input);
}
