// Package programs chooses the harness for an agent or a session. It is all that
// the rest of rouse sees of agent programs.
package programs
