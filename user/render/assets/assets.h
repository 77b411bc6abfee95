/* SPDX-License-Identifier: GPL-2.0 */
/* The other files of this directory, which the build puts into the program as texts. */
#ifndef LSK_RENDER_ASSETS_ASSETS_H
#define LSK_RENDER_ASSETS_ASSETS_H

extern const char lsk_asset_flame_css[];
extern const char lsk_asset_flame_js[];
extern const char lsk_asset_page_css[];
extern const char lsk_asset_page_html[];
extern const char lsk_asset_roofline_css[];

#endif
