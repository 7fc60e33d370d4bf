//go:build !race

package worker

const shadowFactor = 1
