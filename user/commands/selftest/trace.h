/* SPDX-License-Identifier: GPL-2.0 */
/* The check of Intel PT. */
#ifndef LSK_COMMANDS_SELFTEST_TRACE_H
#define LSK_COMMANDS_SELFTEST_TRACE_H

#include "commands/selftest/trial.h"

enum lsk_outcome lsk_selftest_trace(const struct lsk_subject *subject, char **detail);

#endif
