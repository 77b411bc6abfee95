// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/cpuid.h"
#include "capture/recorder.h"
#include "cli/command.h"
#include "commands/record/options.h"
#include "commands/record/repeat.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

static void word_quote(FILE *out, const char *word)
{
	if (*word && !word[strspn(word, SHELL_SAFE)]) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	}
	fputc('\'', out);
}

static void command_announce(const json_t *words)
{
	char *line = NULL;
	size_t size, i;
	FILE *out = open_memstream(&line, &size);
	json_t *word;

	if (!out)
		return;
	json_array_foreach(words, i, word) {
		fputc(' ', out);
		word_quote(out, json_string_value(word));
	}
	fclose(out);
	lsk_note("running as:%s", line);
	free(line);
}

static void recording_summarise(const struct lsk_recording *recording, const char *path,
				const struct lsk_plan *plan)
{
	const char *how = plan->batched ? " (batched)" : " (an interrupt each)";

	lsk_note("wrote %s: %" PRIu64 " samples%s, %" PRIu64 " stamps, %.1f s, %.0f KiB%s", path,
		 recording->samples, recording->samples ? how : "", recording->stamps,
		 recording->seconds, recording->bytes / 1024.0,
		 lsk_cpuid_is_emulated() ? ", emulated" : "");
	if (plan->config.trace.flags)
		lsk_note("the trace has %.0f KiB of packets", recording->trace_bytes / 1024.0);
	if (plan->events.evsels.count && !recording->samples && !recording->stamps)
		lsk_warn("no sample was taken; run for longer, or lower the period with -c");
}

static int request_record(const struct lsk_request *request, struct lsk_session *session,
			  struct lsk_recording *recording)
{
	struct lsk_plan plan = { 0 };
	json_t *command;
	int err;

	err = session ? lsk_plan_make(&plan, request, lsk_session_machine(session)) : 0;
	if (!err) {
		command = lsk_record_command_spell(request, session ? &plan : NULL);
		command_announce(command);
		err = lsk_record(request, &plan, session, command, recording);
		json_decref(command);
	}
	if (!err && !recording->discarded)
		recording_summarise(recording, request->path, &plan);
	else if (!err && !request->needs_data)
		lsk_note("the command failed before anything was captured, so %s is not written",
			 request->path);
	lsk_plan_free(&plan);
	return err;
}

/* Stamps need no module. If there were none either, then it was the module that was wanted. */
static int fallback_record(struct lsk_request *request, struct lsk_recording *recording)
{
	char *reason = lsk_strdup(lsk_error_message());
	int err;

	lsk_warn("%s", reason);
	lsk_warn("without the module there are no samples and no kernel events, only stamps");
	request->needs_data = true;
	err = request_record(request, NULL, recording);
	if (!err && !recording->stamps)
		err = lsk_fail(LSK_ERR_UNSUPPORTED, "nothing was recorded: %s", reason);
	free(reason);
	return err;
}

int lsk_cmd_record(int argc, char **argv)
{
	struct lsk_recording recording = { 0 };
	struct lsk_session *session = NULL;
	struct lsk_record_options options;
	struct lsk_request *request = &options.request;
	int err = lsk_record_options_parse(&options, argc, argv);

	if (!err && !request->stamps_only)
		session = lsk_session_open();
	if (session)
		lsk_record_options_fit(&options, lsk_session_machine(session));
	if (!err && (session || request->stamps_only))
		err = request_record(request, session, &recording);
	else if (!err && !request->target.all_tasks && !lsk_request_needs_module(request))
		err = fallback_record(request, &recording);
	else if (!err)
		err = LSK_ERR_SYSTEM;

	lsk_session_close(session);
	lsk_record_options_free(&options);
	return err < 0 ? err : recording.status;
}
