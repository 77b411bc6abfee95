// SPDX-License-Identifier: GPL-2.0
/* Stamped messages, of which one in a thousand takes a branch that makes it slow. */
#include <lowskid/stamp.h>

#include "workload.h"

#define RARE_EVERY  1000
#define RARE_ID	    617
#define RARE_ROUNDS 400000

enum {
	CHECK,
	BOOK
};

static volatile uint64_t sink;

LSK_NAMED static void work(uint64_t rounds)
{
	for (uint64_t i = 0; i < rounds; i++)
		sink += i;
}

LSK_NAMED static void table_rebuild(void)
{
	work(RARE_ROUNDS);
	sink++;
}

LSK_NAMED static void order_check(uint64_t id)
{
	work(8);
	if (id % RARE_EVERY == RARE_ID) /* planted */
		table_rebuild();
	sink++;
}

int main(int argc, char **argv)
{
	static const struct lsk_stamp_config config = { .stages = "check,book" };
	uint64_t messages = lsk_amount_get(argc, argv, "MESSAGES");
	struct lsk_stamper *stamper = lsk_stamper_open(&config);

	for (uint64_t id = 1; id <= messages; id++) {
		lsk_stamp_begin(stamper, id);
		order_check(id);
		lsk_stamp(stamper, id, CHECK);
		work(20);
		lsk_stamp_end(stamper, id, BOOK);
		work(1000);
	}
	lsk_stamper_close(stamper);
	return 0;
}
