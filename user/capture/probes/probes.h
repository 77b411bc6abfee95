/* SPDX-License-Identifier: GPL-2.0 */
/* Puts a plan's probes into the measured tasks, and makes stamps of their hits. */
#ifndef LSK_CAPTURE_PROBES_PROBES_H
#define LSK_CAPTURE_PROBES_PROBES_H

#include "capture/probes/plan.h"
#include "capture/stamps/ring.h"
#include "capture/workload/scope.h"

struct lsk_probes;

/* Both must last. It adds what a probe costs to the plan's description. */
struct lsk_probes *lsk_probes_open(const struct lsk_probe_plan *plan,
				   const struct lsk_config *config);
/* @probes may be NULL. */
void lsk_probes_close(struct lsk_probes *probes);

/* It has @output's rings to itself. */
void lsk_probes_start(struct lsk_probes *probes, struct lsk_stamp_output *output);
/* Stamps the hits before @until, which is past. Returns how many there were. */
size_t lsk_probes_drain(struct lsk_probes *probes, uint64_t until);
/* Drain once more. */
void lsk_probes_stop(struct lsk_probes *probes);

/* Adds the threads that have had a hit. */
void lsk_probes_list_threads(const struct lsk_probes *probes, lsk_thread_id_vec *threads);

#endif
