// SPDX-License-Identifier: GPL-2.0
#include "device.h"

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "capture.h"

static int device_open(struct inode *inode, struct file *file)
{
	if (!perfmon_capable())
		return -EPERM;
	file->private_data = lsk_capture_new();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	lsk_capture_free(file->private_data);
	return 0;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	struct lsk_capture *capture = file->private_data;

	return simple_read_from_buffer(buffer, size, position, &capture->cookie,
				       sizeof(capture->cookie));
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	u64 number = vma->vm_pgoff / (LSK_RING_OFFSET(1) >> PAGE_SHIFT);
	struct lsk_cpu *cpu = lsk_capture_cpu(file->private_data, number);

	return cpu ? lsk_ring_mmap(&cpu->ring, vma) : -ENXIO;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct lsk_capture *capture = file->private_data;
	__poll_t events = 0;
	unsigned int number;

	poll_wait(file, &capture->readers, table);
	for (number = 0; number < nr_cpu_ids && !events; number++) {
		struct lsk_cpu *cpu = lsk_capture_cpu(capture, number);

		if (cpu && lsk_ring_is_ready(&cpu->ring))
			events = EPOLLIN | EPOLLRDNORM;
	}
	if (lsk_capture_is_over(capture))
		events |= EPOLLHUP;
	return events;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = LSK_DEVICE_NAME,
	.fops = &device_operations,
	.mode = 0600,
};

int __init lsk_device_init(void)
{
	return misc_register(&device);
}

void lsk_device_exit(void)
{
	misc_deregister(&device);
}
