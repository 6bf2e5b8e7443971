package cli

// The C library reserves 64 MiB of addresses for each thread, which Go never uses. Under the
// `ulimit -v` of a login node that leaves no room for threads, and they start before any Go code runs.

/*
#include <malloc.h>
#ifdef M_ARENA_MAX
__attribute__((constructor)) static void one_arena(void) { mallopt(M_ARENA_MAX, 1); }
#endif
*/
import "C"
