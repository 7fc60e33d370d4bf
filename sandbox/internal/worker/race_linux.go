//go:build race

package worker

// shadowFactor makes room for the race detector's shadow of the heap.
const shadowFactor = 4
