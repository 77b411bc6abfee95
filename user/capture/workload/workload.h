/* SPDX-License-Identifier: GPL-2.0 */
/* The process of the user's command, and the descendants that outlive it. */
#ifndef LSK_CAPTURE_WORKLOAD_WORKLOAD_H
#define LSK_CAPTURE_WORKLOAD_WORKLOAD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "capture/workload/proc.h"

/* Set the first group and zero the rest. */
struct lsk_workload {
	char *const *command;
	const sigset_t *signal_mask;
	int input; /* Becomes its standard input. */
	bool output_to_stderr;
	bool as_root;
	bool adopts_orphans; /* So that a daemon is still measured after its parent has exited. */

	pid_t pid;
	/* One byte lets the command exec. It answers with an errno if it cannot. */
	int socket;
	bool released;
	bool exited;
	int wait_status;
	double cpu_seconds;    /* Of all that has been reaped. */
	double system_seconds; /* The part of that in the kernel. */
	lsk_id_vec unrelated;  /* Children of ours that do not come from the command. */
	lsk_id_vec survivors;  /* The adopted processes that still ran at the last reaping. */
};

/* Forks the command, and holds it before exec. Block SIGCHLD first, and reap when it comes. */
int lsk_workload_fork(struct lsk_workload *workload);
int lsk_workload_release(struct lsk_workload *workload);
/* Collects what has exited. Returns whether the whole workload has. */
bool lsk_workload_reap(struct lsk_workload *workload);
/* One that was never released exits. Any other is left as it is. */
void lsk_workload_free(struct lsk_workload *workload);

#endif
