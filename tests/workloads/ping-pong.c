// SPDX-License-Identifier: GPL-2.0
/* Two processes that wake each other. On one CPU, each round has two context switches. */

#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	uint64_t rounds = lsk_amount_get(argc, argv, "ROUNDS");
	int there[2], back[2];
	char ball = 0;
	pid_t child;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	child = fork();
	if (child < 0 || (child && write(there[1], &ball, 1) != 1))
		err(1, "cannot start");
	while (rounds--) {
		if (read(child ? back[0] : there[0], &ball, 1) != 1 ||
		    write(child ? there[1] : back[1], &ball, 1) != 1)
			err(1, "cannot pass the ball");
	}
	wait(NULL);
	return 0;
}
