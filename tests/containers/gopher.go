// Grows Go's heap from goroutines whose stacks keep moving, which a return probe would crash.
// It speaks the protocol of workload.h.
package main

import (
	"fmt"
	"os"
	"sync"
)

var kept [100][]byte

func checkpoint(word string) {
	fmt.Println(word, os.Getpid())
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		os.Exit(0)
	}
}

func descend(depth int) []byte {
	if depth > 0 {
		return descend(depth - 1)
	}
	keepNative()
	block := make([]byte, 200_000)
	for i := range block {
		block[i] = 1
	}
	return block
}

func main() {
	var group sync.WaitGroup

	checkpoint("ready")
	for i := range kept {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			kept[i] = descend(50 * i)
		}(i)
	}
	group.Wait()
	checkpoint("done")
}
