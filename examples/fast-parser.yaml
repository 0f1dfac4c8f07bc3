# One hard task, attempted three times side by side. The judge picks among the
# attempts that pass the check, and only that one merges and reaches `docs`.
# To take another: rouse choose fast-parser parser-1
agent: claude
check: go test ./...
work:
  - id: parser
    best_of: [claude, codex, claude]
    judge: codex
    prompt: |
      Make parser/ at least twice as fast on `go test -bench . ./parser`, with the
      same API. Give the figures from before and after in your answer.

  - id: docs
    needs: [parser]
    prompt: Bring docs/parser.md up to date with how the parser now works.
