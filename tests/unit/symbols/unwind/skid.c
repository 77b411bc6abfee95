// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "capture/stacks/spaces.h"
#include "symbols/unwind/skid.h"

asm(".text\n"
    ".type twice, @function\n"
    "twice: call fill\n"
    "twice_second: call fill\n"
    "twice_end: ret\n"
    ".size twice, . - twice\n"
    ".type fill, @function\n"
    "fill: nop\n"
    "fill_loop: nop\n"
    "fill_store: nop\n"
    "jnz fill_loop\n"
    "fill_return: ret\n"
    ".size fill, . - fill\n");
extern const char twice[], twice_second[], twice_end[];
extern const char fill[], fill_loop[], fill_store[], fill_return[];

#define BRANCH(from, to) ((struct lsk_branch){ (uintptr_t)(from), (uintptr_t)(to), 0 })

/* The return address of fill() for a tag at @ip, when its second call is interrupted at @now. */
static const char *return_address(const char *ip, const char *now)
{
	const struct lsk_branch branches[] = { BRANCH(twice_second, fill),
					       BRANCH(fill_return, twice_second),
					       BRANCH(twice, fill) };
	const struct lsk_sample sample = { .ip = (uintptr_t)ip,
					   .branches = branches,
					   .nr_branches = LSK_ARRAY_SIZE(branches) };
	struct lsk_event map = { .type = LSK_EVENT_MMAP, .pid = getpid(), .tid = getpid() };
	g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
	g_autofree struct lsk_unwinder *unwinder = g_new0(struct lsk_unwinder, 1);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const struct lsk_build_id id = lsk_build_id_read_file(fd);
	lsk_unwound_vec *frames = &unwinder->frames;
	struct lsk_binaries binaries = { 0 };
	struct lsk_spaces spaces;
	const char *found;
	Dl_info self;

	close(fd);
	assert_true(dladdr(twice, &self));
	map.mmap.start = (uintptr_t)self.dli_fbase;
	map.mmap.size = fill_return + 1 - (const char *)self.dli_fbase;
	map.mmap.path = path;
	map.mmap.build_id = id.bytes;
	map.mmap.build_id_size = id.size;
	lsk_binaries_see(&binaries, &(struct lsk_seen_mapping){ map.pid, .path = path }, &id);
	lsk_spaces_init(&spaces, &binaries);
	lsk_spaces_feed(&spaces, &map);
	unwinder->objects = &spaces.objects;

	lsk_vec_push(frames, (struct lsk_unwound){ .ip = (uintptr_t)now });
	lsk_vec_push(frames, (struct lsk_unwound){ .ip = (uintptr_t)twice_end });
	lsk_skid_undo(unwinder, lsk_spaces_find(&spaces, map.pid, 1), &sample, frames);
	assert_int_equal(frames->count, 2);
	assert_int_equal(frames->items[0].ip, (uintptr_t)ip);
	found = twice + (frames->items[1].ip - (uintptr_t)twice);
	lsk_unwinder_free(unwinder);
	lsk_spaces_free(&spaces);
	lsk_binaries_free(&binaries);
	return found;
}

static void a_loop_may_have_gone_back_since_the_tag(void **state)
{
	assert_ptr_equal(return_address(fill_store, fill_loop), twice_end);
}

static void a_tag_that_cannot_lead_to_the_interrupt_is_of_the_earlier_call(void **state)
{
	assert_ptr_equal(return_address(fill_store, fill), twice_second);
	assert_ptr_equal(return_address(fill_return, fill_loop), twice_second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loop_may_have_gone_back_since_the_tag),
		cmocka_unit_test(a_tag_that_cannot_lead_to_the_interrupt_is_of_the_earlier_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
