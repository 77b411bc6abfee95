/* SPDX-License-Identifier: GPL-2.0 */
/* libiberty's demangler. Debian keeps its header in a folder, and Fedora and RHEL do not. */
#ifndef LSK_SYMBOLS_NAMES_DEMANGLER_H
#define LSK_SYMBOLS_NAMES_DEMANGLER_H

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#endif
