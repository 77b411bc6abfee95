// SPDX-License-Identifier: GPL-2.0
#include "cli/perf_commands.h"

#include <string.h>

static const struct translation {
	const char *theirs[2];
	const char *ours[2];
} translations[] = {
	{ { "mem", "record" }, { "record", "--mem" } },
	{ { "mem", "report" }, { "mem" } },
	{ { "c2c", "record" }, { "record", "--mem" } },
	{ { "c2c", "report" }, { "mem", "--shared" } },
	{ { "archive" }, { "bundle" } },
};

/* Scripts parse what these print, so a different output is no stand-in. */
static const char *const refusals[][2] = {
	{ "script",
	  "'lowskid dump' prints every event, and 'lowskid flame --format folded' the stacks; for perf's own text, give 'perf script' the file of 'lowskid export --to perf'" },
	{ "c2c", "use 'lowskid record --mem', and then 'lowskid mem --shared'" },
};

/* Returns how many of @words it stands for. */
static size_t translation_apply(lsk_arguments *ours, char **words)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(translations); i++) {
		const struct translation *known = &translations[i];

		if (strcmp(words[0], known->theirs[0]) != 0 ||
		    (known->theirs[1] && g_strcmp0(words[1], known->theirs[1]) != 0))
			continue;
		lsk_note("this is 'lowskid %s%s%s'", known->ours[0], known->ours[1] ? " " : "",
			 known->ours[1] ?: "");
		lsk_vec_push(ours, (char *)known->ours[0]);
		if (known->ours[1])
			lsk_vec_push(ours, (char *)known->ours[1]);
		return known->theirs[1] ? 2 : 1;
	}
	return 0;
}

int lsk_perf_command_translate(lsk_arguments *ours, char **words)
{
	size_t taken = translation_apply(ours, words);

	for (size_t i = 0; !taken && i < LSK_ARRAY_SIZE(refusals); i++) {
		if (strcmp(words[0], refusals[i][0]) == 0)
			return lsk_fail(LSK_ERR_USAGE, "there is no command '%s'; %s", words[0],
					refusals[i][1]);
	}
	for (words += taken; *words; words++)
		lsk_vec_push(ours, *words);
	lsk_vec_push(ours, NULL);
	ours->count--;
	return 0;
}
