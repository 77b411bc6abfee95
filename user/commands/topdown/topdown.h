/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down analysis, as other commands may use it. */
#ifndef LSK_COMMANDS_TOPDOWN_TOPDOWN_H
#define LSK_COMMANDS_TOPDOWN_TOPDOWN_H

#include "commands/topdown/run.h"

#endif
