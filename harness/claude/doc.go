// Package claude is the harness for Claude Code.
package claude
