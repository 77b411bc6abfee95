// SPDX-License-Identifier: GPL-2.0
/* The program that the manual's commands speak of: it polls, parses, allocates and has stamps. */
#include <unistd.h>

#include <lowskid/stamp.h>

#include "workload.h"

#define USUAL_MESSAGES 2000
#define SLOW_EVERY     250
#define SLOW_US	       2000
#define TABLE_BYTES    (8U << 20)

enum {
	PARSE,
	REPLY
};

static volatile struct Order {
	unsigned char fills;
} table[TABLE_BYTES];
static void *volatile reply;

LSK_NAMED static void poll_queue(void)
{
	for (volatile int turn = 0; turn < 300; turn++)
		continue;
}

LSK_NAMED static void parse(uint64_t id)
{
	for (uint64_t field = 0; field < 200; field++)
		table[(id * 200 + field) * 4099 % TABLE_BYTES].fills++;
	if (id % SLOW_EVERY == 0)
		usleep(SLOW_US);
}

/* The manual's method of a C++ class. */
LSK_NAMED static void handle(uint64_t id) asm("_ZN6Server6handleEm");

static void handle(uint64_t id)
{
	parse(id);
	asm volatile("nop"); /* Or the call would be a jump. */
}

int main(int argc, char **argv)
{
	static const struct lsk_stamp_config config = { .stages = "parse,reply" };
	uint64_t messages = argc > 1 ? lsk_amount_get(argc, argv, "[MESSAGES]") : USUAL_MESSAGES;
	struct lsk_stamper *stamper = lsk_stamper_open(&config);

	for (uint64_t id = 1; id <= messages; id++) {
		poll_queue();
		lsk_stamp_begin(stamper, id);
		handle(id);
		lsk_stamp(stamper, id, PARSE);
		for (int part = 0; part < 20; part++) {
			reply = malloc(64);
			free(reply);
		}
		lsk_stamp_end(stamper, id, REPLY);
	}
	lsk_stamper_close(stamper);
	return 0;
}
