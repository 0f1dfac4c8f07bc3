# A list made at run time: one item, and one commit, for each top-level folder
# that still calls log.Printf once the helper is in.
agent: claude
jobs: 8
check: go vet ./... && go test ./...
work:
  - id: helper
    prompt: Add the package logging, whose New returns this project's *slog.Logger.

  - id: convert
    needs: [helper]
    each:
      run: git grep -lF log.Printf -- '*/*.go' | cut -d/ -f1 | sort -u
    prompt: |
      Under {{item}}/, replace log.Printf with a logger from the package logging.
      Change nothing outside that folder.
    message: "{{item}}: log with slog"
