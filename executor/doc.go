// Package executor is everything that rouse does with git on one machine.
//
//	Place, NoteSetup, Hand   put a worktree at a commit, ready for a run
//	Save, Revert, Remove     commit what a run or a person left in one
//	Stack, Move, Pin         build changes on a base, and keep the result
//	CommitLanding, FastForward, Standing   land it as the user
//	RefsOf, DeleteRefs       purge a graph
//
// The host's store decides which tree an operator gets and what has been
// done. Every call here may be repeated after a crash, and calls on different
// trees may run at once. Only a landing changes the user's files, index or branch.
//
// A stack is built without a worktree. A conflict is committed with its
// markers, so that an agent can resolve it by editing files alone.
//
// Besides the branches and refs that the host names, the package writes:
//
//	refs/rouse/pending/ID         for a moment, a commit that a git gc might prune
//	refs/rouse/GRAPH/kept/COMMIT  a commit that would otherwise have become unreachable
//	refs/rouse/kept/COMMIT        the same, if it may be the user's; no purge deletes it
package executor
