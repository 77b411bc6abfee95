/* SPDX-License-Identifier: GPL-2.0 */
/* What top may use of record. */
#ifndef LSK_COMMANDS_RECORD_RECORD_H
#define LSK_COMMANDS_RECORD_RECORD_H

#include "commands/record/options.h"

#endif
