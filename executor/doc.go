// Package executor is everything that rouse does with git: it prepares and
// saves worktrees, keeps the result branch, and lands it.
//
// The host's store decides which tree an operator gets and what has been
// done. Every call here may be repeated after a crash, and calls on different
// trees may run at once. Only a landing changes the user's files, index or branch.
//
// Merges are computed without a worktree. A conflict is committed with its
// markers, so that an agent can resolve it by editing files alone, and each
// commit names the files that are still in conflict in Rouse-Conflict trailers.
//
// Besides the branches and refs that the host names, the package writes:
//
//	refs/rouse/kept/COMMIT   a commit that would otherwise have become unreachable
//	refs/rouse/landed/COMMIT the last commit of a landing
package executor
