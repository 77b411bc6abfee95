/* SPDX-License-Identifier: GPL-2.0 */
/* What top and explain may use of view. */
#ifndef LSK_COMMANDS_VIEW_VIEW_H
#define LSK_COMMANDS_VIEW_VIEW_H

#include "commands/view/page/render.h"
#include "commands/view/page/render_parts.h"
#include "commands/view/terminal/browser.h"

#endif
