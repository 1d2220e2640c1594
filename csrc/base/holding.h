// What a context must release when it closes, should its owner not have. Lua drops a finalizer that
// it has no memory to call, and runs none for an object that is made while the state closes.
#pragma once

#include <stddef.h>

// A link in a ring. The context has the ring's head, and only its thread touches the ring.
typedef struct lc_holding {
    struct lc_holding *previous, *next;
    void (*release)(struct lc_holding *self); // it calls lc_let_go
} lc_holding;

static inline void lc_start_ring(lc_holding *head) { *head = (lc_holding){head, head, NULL}; }

static inline void lc_hold(lc_holding *head, lc_holding *link, void (*release)(lc_holding *self)) {
    *link = (lc_holding){head, head->next, release};
    head->next->previous = link;
    head->next = link;
}

static inline void lc_let_go(lc_holding *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#define LC_HOLDER(type, link) ((type *)((char *)(link)-offsetof(type, holding)))
