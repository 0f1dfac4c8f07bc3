# Independent items for a night: each merges as soon as it passes, and one that
# fails holds up no other. A second agent reviews whatever succeeded; read its
# verdict with `rouse status add-tests review`.
agent: claude
jobs: 8
check: go test ./...
budget: {tokens: 50000000, time: 8h}
work:
  - id: tests
    each: [auth, billing, search]
    prompt: |
      Add tests for the behaviour of the package in {{item}}/ that is least well
      covered, error paths first. Change only _test.go files. If you find a bug,
      skip its test with the reason, and describe it in your answer.
    # Passing five times over weeds out most flaky tests.
    check: go test -count=5 "./$ROUSE_ITEM/..."
    timeout: 45m
    merge: true

  - id: review
    agent: codex
    needs: [tests]
    when: settled
    merge: false
    prompt: |
      Review the tests that the other agents added. Change no file. List the tests
      that would still pass if the code were wrong, then the bugs that were found.
