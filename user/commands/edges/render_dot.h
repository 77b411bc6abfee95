/* SPDX-License-Identifier: GPL-2.0 */
/* A control-flow graph in Graphviz's language. */
#ifndef LSK_COMMANDS_EDGES_RENDER_DOT_H
#define LSK_COMMANDS_EDGES_RENDER_DOT_H

#include <stdio.h>

#include "query/branches/cfg.h"

/* Blocks and arcs with no flow are left out. */
void lsk_dot_print(const struct lsk_cfg *cfg, const struct lsk_branches *branches, FILE *out);

#endif
