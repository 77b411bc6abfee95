/* SPDX-License-Identifier: GPL-2.0 */
/* The names of system calls. */
#ifndef LSK_QUERY_SYSCALLS_H
#define LSK_QUERY_SYSCALLS_H

#include "symbols/types.h"

/* NULL for one that the kernel's headers lacked when lowskid was built. */
const char *lsk_syscall_name(uint32_t number);
/*
 * For a sample in the kernel: the function through which its thread made a system call, such as
 * "munmap". NULL if the thread left user mode in a function that makes none.
 */
const char *lsk_stack_syscall(const struct lsk_stack *stack);
/* The same for a sample in user mode, in a small library function that makes one. */
const char *lsk_stack_syscall_wrapper(const struct lsk_stack *stack);

#endif
