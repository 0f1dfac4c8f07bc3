// Package codex is the harness for the Codex CLI.
//
// Headless turns use a private `codex app-server`. Unlike `codex exec`, it
// classifies errors, counts tokens as it goes, names refused calls and compacts.
package codex
