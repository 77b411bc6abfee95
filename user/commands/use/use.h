/* SPDX-License-Identifier: GPL-2.0 */
/* The USE method, as other commands may use it. */
#ifndef LSK_COMMANDS_USE_USE_H
#define LSK_COMMANDS_USE_USE_H

#include "commands/use/render.h"
#include "commands/use/run.h"

#endif
