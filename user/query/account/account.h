/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a program's wall time went, by what it was doing and under which stack.
 *
 * A moment at which none of its threads runs goes to the wait that ends it. The rest is divided
 * between the threads that run and those that wait for a lock. So idle workers and a thread that
 * joins the others count for nothing.
 */
#ifndef LSK_QUERY_ACCOUNT_ACCOUNT_H
#define LSK_QUERY_ACCOUNT_ACCOUNT_H

#include "query/account/entries.h"

/* Fails if the capture lacks the scheduler's events. It points into @reader. */
int lsk_account_read(struct lsk_account *account, struct lsk_reader *reader);

#endif
