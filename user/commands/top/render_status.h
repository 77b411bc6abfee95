/* SPDX-License-Identifier: GPL-2.0 */
/* What top shows above the functions: Top-Down, losses and messages. */
#ifndef LSK_COMMANDS_TOP_RENDER_STATUS_H
#define LSK_COMMANDS_TOP_RENDER_STATUS_H

#include "commands/top/run.h"

void lsk_top_status_add(lsk_notes *lines, const struct lsk_top *top);
void lsk_top_status_set_fields(json_t *object, const struct lsk_top *top);

#endif
