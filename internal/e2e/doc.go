// Package e2e tests rouse as its users meet it: real processes on a real
// repository, with an empty environment and a HOME of their own. The test
// binary doubles as the rouse binary.
package e2e
