/* SPDX-License-Identifier: GPL-2.0 */
/* What a symbol's name says, in C, C++ and Rust. Each text is newly allocated. */
#ifndef LSK_SYMBOLS_NAMES_MANGLING_H
#define LSK_SYMBOLS_NAMES_MANGLING_H

#include <stdbool.h>
#include <stdint.h>

/* Without parameters, as perf shows it. */
char *lsk_mangled_brief(const char *symbol);
/* A JVM's agent writes "Lshop/Cart;add(I)V" for shop.Cart.add. Any other name stays. */
char *lsk_mangled_jit_name(const char *name);
/* With them. NULL unless it is C++. */
char *lsk_mangled_signature(const char *symbol);
/* What sets it apart from other copies of its function, such as ".isra.0". Or NULL. */
char *lsk_mangled_variant(const char *symbol);

/* In Rust's legacy mangling, which has a hash in place of the type arguments. */
bool lsk_mangled_is_legacy_rust(const char *symbol);
/* Whether another source file could have a function of its own by this symbol. */
bool lsk_mangled_may_be_local(const char *symbol);
/* Symbols with one brief name have one hash. It is much faster than demangling. */
uint64_t lsk_mangled_hash(const char *symbol);

#endif
