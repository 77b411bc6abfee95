// SPDX-License-Identifier: GPL-2.0
/*
 * Polls until it is killed, and now and then stamps a message that makes a system call. It creates
 * the file READY once it has warmed up.
 */
#include <err.h>
#include <stdio.h>

#include <lowskid/stamp.h>

#define PAUSE_TICKS 400000
#define WARM_UP	    100

int main(int argc, char **argv)
{
	const struct lsk_stamp_config config = { .stages = "call,reply" };
	struct lsk_stamper *stamper = lsk_stamper_open(&config);

	if (argc != 2)
		errx(2, "usage: poller READY");
	if (!stamper)
		err(1, "cannot open a stamper");
	for (uint64_t id = 0;; id++) {
		uint64_t next = lsk_stamp_now_fenced() + PAUSE_TICKS;

		lsk_stamp_begin(stamper, id);
		syscall(SYS_getppid);
		lsk_stamp(stamper, id, 0);
		lsk_stamp_end(stamper, id, 1);
		if (id == WARM_UP)
			close(open(argv[1], O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
		while (lsk_stamp_now_fenced() < next)
			continue;
	}
}
