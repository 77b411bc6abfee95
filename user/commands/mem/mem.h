/* SPDX-License-Identifier: GPL-2.0 */
/* Sampled loads and stores, as other commands may use them. */
#ifndef LSK_COMMANDS_MEM_MEM_H
#define LSK_COMMANDS_MEM_MEM_H

#include "commands/mem/memory.h"

#endif
