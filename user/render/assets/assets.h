/* SPDX-License-Identifier: GPL-2.0 */
/* The other files of this directory, which the build puts into the program as texts. */
#ifndef LSK_RENDER_ASSETS_ASSETS_H
#define LSK_RENDER_ASSETS_ASSETS_H

extern const char lsk_asset_flame_css[];
extern const char lsk_asset_flame_js[];
extern const char lsk_asset_page_css[];
extern const char lsk_asset_page_html[];
extern const char lsk_asset_roofline_css[];
extern const char lsk_asset_view_css[];
extern const char lsk_asset_view_html[];
extern const char lsk_asset_view_code_js[];
extern const char lsk_asset_view_flame_js[];
extern const char lsk_asset_view_functions_js[];
extern const char lsk_asset_view_main_js[];
extern const char lsk_asset_view_messages_js[];
extern const char lsk_asset_view_model_js[];
extern const char lsk_asset_view_page_js[];
extern const char lsk_asset_view_timeline_js[];

#endif
