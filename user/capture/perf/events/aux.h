/* SPDX-License-Identifier: GPL-2.0 */
/* Intel PT's event, and the AUX areas that it writes to. */
#ifndef LSK_CAPTURE_PERF_EVENTS_AUX_H
#define LSK_CAPTURE_PERF_EVENTS_AUX_H

#include "capture/perf/events/evlist.h"

void lsk_perf_aux_add(struct lsk_perf_evlist *list);
/* Once the list is open. */
int lsk_perf_aux_set_filters(const struct lsk_perf_evlist *list);
/*
 * For struct lsk_perf_buffer_request, newly allocated. A trace's area must be mapped through the
 * event that mapped the buffer: through any other, newer kernels warn of a reference count.
 */
int *lsk_perf_aux_owners(const struct lsk_perf_evlist *list);
/* Once it is connected. Where locked memory is short, the areas may shrink. */
int lsk_perf_aux_map(const struct lsk_perf_evlist *list, lsk_perf_buffer_vec *buffers);
/* The kernel turns the event off when it finds its area full. */
void lsk_perf_aux_resume(const struct lsk_perf_evlist *list, int cpu);

#endif
