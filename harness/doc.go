// Package harness is the contract between rouse and agent programs.
//
// A [Program] has two roles. Headless, rouse starts it for one turn at a time, as
// an operator or a managed supervisor, and it writes to a [TurnRecord].
// Interactive, it is the person's own session: a [Supervisor], which rouse
// watches through [Observation] values and wakes.
//
//	programs                             chooses among the next row, for the rest of rouse
//	claude codex dsh acp command events  one program or protocol each
//	proc                                 starts programs, and finds their processes
//	jsonrpc                              calls a program, over pipes or a socket
//	sessionlog                           turns a session's log into observations
//	delivery                             sees a wake through a session's queue
//	tail                                 follows files
package harness
