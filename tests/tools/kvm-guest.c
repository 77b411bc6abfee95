// SPDX-License-Identifier: GPL-2.0
/* Makes a virtual machine with one CPU, which never runs, and keeps it while a command does. */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int kvm = open("/dev/kvm", O_RDWR);
	int machine = kvm < 0 ? kvm : ioctl(kvm, KVM_CREATE_VM, 0);

	if (argc < 2)
		errx(2, "usage: kvm-guest COMMAND...");
	if (machine < 0 || ioctl(machine, KVM_CREATE_IRQCHIP, 0))
		err(1, "cannot make a virtual machine");
	/* This is where KVM takes the mediated PMU. */
	if (ioctl(machine, KVM_CREATE_VCPU, 0) < 0)
		err(1, "cannot make its CPU");
	if (fcntl(machine, F_SETFD, 0))
		err(1, "cannot keep it");
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
