/* SPDX-License-Identifier: GPL-2.0 */
/* The findings that need no counter: the kernel's time, the waits, and where the program runs. */
#ifndef LSK_COMMANDS_EXPLAIN_CAUSES_TIME_H
#define LSK_COMMANDS_EXPLAIN_CAUSES_TIME_H

#include "commands/explain/finding.h"
#include "query/account/account.h"

/* @transfers has the reads and then the writes. */
void lsk_findings_add_kernel_and_waits(lsk_finding_vec *findings, const struct lsk_account *account,
				       const struct lsk_transfers transfers[2]);
/* For each large function that has no finding of Top-Down. */
void lsk_findings_add_running(lsk_finding_vec *findings, const struct lsk_account *account);

#endif
