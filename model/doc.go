// Package model holds rouse's rows and every decision made from them: the fold
// of a schedule, what may run next, and the life of a claim and of a wake.
//
// It does no I/O and reads no clock. A method of [Graph] checks its request,
// changes the fold and notes the rows it touched. [Graph.Step] gives it the time
// and returns those rows, which the store writes in the same transaction.
//
// It holds no English but that of errors: why something is so is a [Reason],
// which package words puts into words. The merge queue's policy is in package queue.
//
// [Restore] makes the same fold again from them.
package model
