// Package dsh is the harness for DeepSeek Harness.
//
// Its headless profile cannot resume, compact or report as it goes, so a turn
// swaps that profile's runner for the small plugin in turn.mjs, for one launch.
package dsh
