// SPDX-License-Identifier: GPL-2.0
#include "base/progress.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

#define FIRST_MS 1000
#define NEXT_MS	 200

static uint64_t due_ms;
static bool shown;

void lsk_progress_show(const char *name, uint64_t done, uint64_t total)
{
	struct timespec now;
	uint64_t ms;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (!due_ms)
		due_ms = isatty(STDERR_FILENO) ? ms + FIRST_MS : UINT64_MAX;
	if (done >= total)
		lsk_progress_clear();
	if (ms < due_ms || done >= total)
		return;

	due_ms = ms + NEXT_MS;
	shown = true;
	fputs("\rlowskid: reading ", stderr);
	lsk_text_print(stderr, basename(name));
	fprintf(stderr, ": %.0f%%\033[K", 100.0 * (double)done / (double)total);
	fflush(stderr);
}

void lsk_progress_clear(void)
{
	if (!shown)
		return;
	shown = false;
	fputs("\r\033[K", stderr);
	fflush(stderr);
}

void lsk_progress_disable(void)
{
	due_ms = UINT64_MAX;
}
