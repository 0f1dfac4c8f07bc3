// Package harness is what rouse knows about agent programs.
//
// A program has two roles. Headless, rouse starts it for one turn at a time, as
// an operator or a managed supervisor: see [TurnDriver]. Interactive, it is the
// person's own session, which rouse watches and wakes.
//
// Each program has a sub-package, and package programs chooses among them, so
// that no program's name appears anywhere else.
package harness
