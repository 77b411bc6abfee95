// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/events/buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "capture/workload/limits.h"

#define PAGE_BYTES 4096

/* Returns an errno. */
static int buffer_map(struct lsk_perf_buffer *buffer, const struct lsk_perf_buffer_request *request)
{
	bool is_quiet = request->quiet_cpus && lsk_cpuset_has(request->quiet_cpus, buffer->cpu);
	struct perf_event_attr attr = lsk_perf_dummy();
	int error;

	attr.watermark = 1;
	attr.wakeup_watermark = request->wakes_at_once ? 1 : buffer->size / 4;
	if (is_quiet)
		attr.wakeup_watermark = buffer->size;
	attr.use_clockid = request->uses_clockid;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	buffer->fd = lsk_perf_event_open_idle(&attr, buffer->cpu);
	if (buffer->fd < 0)
		return errno;
	buffer->owner = request->owners ? request->owners[buffer->cpu] : -1;
	if (buffer->owner < 0)
		buffer->owner = buffer->fd;
	buffer->page = mmap(NULL, PAGE_BYTES + buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    buffer->owner, 0);
	if (buffer->page != MAP_FAILED &&
	    (buffer->owner == buffer->fd ||
	     !ioctl(buffer->fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->owner)))
		return 0;
	error = errno;
	if (buffer->page != MAP_FAILED)
		munmap(buffer->page, PAGE_BYTES + buffer->size);
	close(buffer->fd);
	return error;
}

static int all_map(lsk_perf_buffer_vec *buffers, const struct lsk_perf_buffer_request *request,
		   size_t bytes)
{
	lsk_cpuset_for_each(cpu, request->cpus) {
		struct lsk_perf_buffer buffer = { .cpu = cpu, .size = bytes };
		int error = buffer_map(&buffer, request);

		if (error) {
			lsk_perf_buffers_unmap(buffers);
			return error;
		}
		lsk_vec_push(buffers, buffer);
	}
	return 0;
}

int lsk_perf_buffers_map(lsk_perf_buffer_vec *buffers,
			 const struct lsk_perf_buffer_request *request)
{
	int cpus = lsk_cpuset_count(request->cpus);
	size_t bytes = request->bytes;
	rlim_t limit = lsk_limit_raise(RLIMIT_MEMLOCK, 0);
	int error;

	lsk_limit_raise(RLIMIT_NOFILE, 0);
	while ((error = all_map(buffers, request, bytes)) == EPERM && bytes > request->least_bytes)
		bytes /= 2;
	if (error == EPERM)
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"%d rings of %zuK are more than this user may lock in memory, beside other captures; raise 'ulimit -l' (it is %llu) or kernel.perf_event_mlock_kb, or use a smaller -m or fewer CPUs",
			cpus, bytes >> 10, (unsigned long long)limit >> 10);
	if (error)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make %d rings of %zuK: %s%s", cpus,
				bytes >> 10, strerror(error),
				error == EMFILE ? "; raise 'ulimit -Hn'" : "");
	return 0;
}

void lsk_perf_buffer_unmap_aux(struct lsk_perf_buffer *buffer)
{
	if (buffer->aux)
		munmap(buffer->aux, buffer->aux_size);
	buffer->aux = NULL;
}

void lsk_perf_buffers_unmap(lsk_perf_buffer_vec *buffers)
{
	lsk_vec_for_each(buffer, buffers) {
		lsk_perf_buffer_unmap_aux(buffer);
		munmap(buffer->page, PAGE_BYTES + buffer->size);
		close(buffer->fd);
		lsk_vec_free(&buffer->joined);
	}
	lsk_vec_free(buffers);
}

void lsk_perf_buffer_begin(struct lsk_perf_buffer *buffer)
{
	/* Orders the head before the records. */
	buffer->head = __atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
}

const struct perf_event_header *lsk_perf_buffer_next(struct lsk_perf_buffer *buffer)
{
	const char *data = (const char *)buffer->page + PAGE_BYTES;
	size_t offset = buffer->tail & (buffer->size - 1), before_end = buffer->size - offset;
	const struct perf_event_header *header = (const void *)(data + offset);
	bool is_over = buffer->tail >= buffer->head;
	void *joined;

	/*
	 * Orders our reads before the kernel's next writes. The tail shares a cache line with the
	 * head, so it is not stored for every record.
	 */
	if (is_over || buffer->tail - buffer->released >= buffer->size / 8) {
		buffer->released = buffer->tail;
		__atomic_store_n(&buffer->page->data_tail, buffer->tail, __ATOMIC_RELEASE);
	}
	if (is_over)
		return NULL;

	buffer->tail += header->size;
	if (header->size <= before_end)
		return header;
	joined = lsk_vec_reserve(&buffer->joined, header->size / sizeof(uint64_t) + 1);
	memcpy(mempcpy(joined, header, before_end), data, header->size - before_end);
	return joined;
}
