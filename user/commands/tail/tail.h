/* SPDX-License-Identifier: GPL-2.0 */
/* What other commands may use of tail. */
#ifndef LSK_COMMANDS_TAIL_TAIL_H
#define LSK_COMMANDS_TAIL_TAIL_H

#include "commands/tail/analysis.h"
#include "commands/tail/command_input.h"
#include "commands/tail/flight.h"
#include "commands/tail/render.h"

#endif
