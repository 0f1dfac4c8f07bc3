# A refactor whose middle steps leave the build red: change the core, update its
# callers in parallel, then sweep up. The core fails the check by itself, so it
# merges together with what needs it, as one commit.
agent: claude
check: go vet ./... && go test ./...
work:
  - id: core
    prompt: |
      In the package client, rename Client.Do to Client.Send, in its tests and
      comments too. Leave other packages alone: other agents update the callers.
    check: go test ./client/...

  - id: callers
    each: [api, web, worker]
    needs: [core]
    prompt: |
      Client.Do is now Client.Send. Update every caller under {{item}}/, and change
      nothing outside it.
    check: go test "./$ROUSE_ITEM/..."

  # If the whole fails and the output names no one's file, this agent is asked.
  - id: sweep
    needs: [callers]
    prompt: |
      Client.Do is now Client.Send. Update any mention that is left, in code, docs
      or examples, and run gofmt on what you change.
