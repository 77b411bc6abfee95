/* SPDX-License-Identifier: GPL-2.0 */
/* How far to trust a decoded Intel PT trace: as text, as the JSON object "trace", and as warnings. */
#ifndef LSK_RENDER_PT_TRUST_H
#define LSK_RENDER_PT_TRUST_H

#include "pt/decoder.h"
#include "render/table.h"

void lsk_pt_trust_print(const struct lsk_description *description,
			const struct lsk_pt_totals *totals, FILE *out);
json_t *lsk_pt_trust_to_json(const struct lsk_description *description,
			     const struct lsk_pt_totals *totals);
void lsk_pt_trust_warn(const struct lsk_pt_totals *totals);

#endif
