// Package shim runs a program so that it starts at most once, outlives whoever
// started it, and leaves an outcome that any later process can read.
//
// Each run has a shim: this binary again, in a session of its own. It locks the
// run's record, marks it, starts the program, keeps its output, enforces its
// time limits, ends whatever it left behind and adds the outcome to the record.
// The [Spec] reaches it through a pipe, so the environment never touches disk.
//
// A run's folder holds these files, and any others that the host puts there:
//
//	shim.json   the lock, the mark and the outcome
//	shim.stop   exists once a stop was asked for
//	output      standard output and error, up to [MaxOutputBytes]
//
// The lock is a POSIX record lock. No child inherits one, it goes with its
// holder, and the kernel names that holder, so no stored process id is needed.
//
// # What a crash can leave
//
//	The shim died                 Lock  Record   Observe       Start    Wait
//	before it locked              free  none     NeverStarted  starts   ErrNeverStarted
//	at shim-locked                free  empty    NeverStarted  starts   ErrNeverStarted
//	at shim-marked                free  mark     Died          nothing  Lost; the program never ran
//	at shim-spawned, or mid-run   free  mark     Died          nothing  ends what survives, then Lost
//	at shim-exited, or mid-write  free  mark     Died          nothing  Lost; the program ran to its end
//	of the system's SIGTERM       free  outcome  Died          nothing  Lost
//	after the outcome             free  outcome  Ended         nothing  the outcome
//	not at all; the host did      held  any      Alive         nothing  waits
//
// A run costs two syncs, both of the record: the mark before the program starts,
// and the outcome. The first also makes the new file's path durable, as it does
// on ext4, XFS, Btrfs and APFS. The output is not synced.
//
// Linux must be 5.3 or later, for process descriptors. On macOS a descendant
// that leaves the session, loses its parent and hides its environment is missed.
package shim
