package main

// #include <stdlib.h>
// void *volatile last_block;
// __attribute__((noipa)) void keep_native(void) { last_block = malloc(1000); }
import "C"

func keepNative() {
	C.keep_native()
}
