// SPDX-License-Identifier: GPL-2.0
#include "render/assets/assets.h"

#define ASSET(name, kind)                                          \
	asm(".pushsection .rodata\n"                               \
	    ".global lsk_asset_" #name "_" #kind "\n"              \
	    "lsk_asset_" #name "_" #kind ":\n"                     \
	    ".incbin \"user/render/assets/" #name "." #kind "\"\n" \
	    ".byte 0\n"                                            \
	    ".popsection")

ASSET(flame, css);
ASSET(flame, js);
ASSET(page, css);
ASSET(page, html);
ASSET(roofline, css);
ASSET(view, css);
ASSET(view, html);
ASSET(view_code, js);
ASSET(view_flame, js);
ASSET(view_functions, js);
ASSET(view_main, js);
ASSET(view_messages, js);
ASSET(view_model, js);
ASSET(view_page, js);
ASSET(view_timeline, js);
