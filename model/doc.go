// Package model holds rouse's rows and every decision made from them: the fold
// of a schedule, what may run next, and the life of a claim and of a wake.
//
// It does no I/O and reads no clock. A method of [Graph] checks its request,
// changes the fold and notes the rows it touched; the store then writes
// [Graph.TakeUnsaved] in the same transaction. [Restore] gives the same fold
// back from those rows.
package model
