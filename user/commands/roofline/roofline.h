/* SPDX-License-Identifier: GPL-2.0 */
/* The Roofline model, as other commands may use it. */
#ifndef LSK_COMMANDS_ROOFLINE_ROOFLINE_H
#define LSK_COMMANDS_ROOFLINE_ROOFLINE_H

#include "commands/roofline/render.h"
#include "commands/roofline/run.h"

#endif
