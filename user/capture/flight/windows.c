// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/windows.h"

#include <string.h>

#include "base/containers/search.h"

/* A sample can wait in a PEBS buffer for this many windows, and still be kept. */
#define REMEMBERED (1UL << 18)

/* The first window that ends at @time or after it. */
static size_t window_search(const struct lsk_flight_windows *windows, uint64_t time)
{
	return lsk_count_before(i, windows->list.count, windows->list.items[i].end < time);
}

void lsk_flight_windows_add(struct lsk_flight_windows *windows, uint64_t start, uint64_t end)
{
	struct lsk_flight_window added = { LSK_MAX(start, windows->horizon + 1), end };
	size_t count = windows->list.count, first, past;
	struct lsk_flight_window *all;

	if (added.end <= added.start)
		return;
	all = lsk_vec_reserve(&windows->list, count + 1);
	first = window_search(windows, added.start);
	for (past = first; past < count && all[past].start <= added.end; past++) {
		added.start = LSK_MIN(added.start, all[past].start);
		added.end = LSK_MAX(added.end, all[past].end);
	}
	memmove(all + first + 1, all + past, (count - past) * sizeof(*all));
	all[first] = added;
	windows->list.count = count + 1 - (past - first);
}

bool lsk_flight_windows_hold(const struct lsk_flight_windows *windows, uint64_t first,
			     uint64_t last)
{
	size_t at = window_search(windows, last);

	return at < windows->list.count && windows->list.items[at].start <= first &&
	       last < windows->list.items[at].end;
}

bool lsk_flight_windows_touch(const struct lsk_flight_windows *windows, uint64_t first,
			      uint64_t last)
{
	size_t at = window_search(windows, first);

	return at < windows->list.count && windows->list.items[at].start <= last;
}

void lsk_flight_windows_forget(struct lsk_flight_windows *windows, uint64_t needed)
{
	size_t over =
		LSK_MIN(needed - windows->forgotten, window_search(windows, windows->horizon));

	if (over < 2 * REMEMBERED)
		return;
	over -= REMEMBERED;
	windows->list.count -= over;
	windows->forgotten += over;
	memmove(windows->list.items, windows->list.items + over,
		windows->list.count * sizeof(*windows->list.items));
}
