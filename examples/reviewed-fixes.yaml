# Fixes that a second agent must approve. Codex reads each task and its change,
# and a rejection goes back to the author's conversation, twice at most.
agent: claude
review: codex
check: go test ./...
work:
  - id: login-limit
    prompt: |
      Limit failed logins to five a minute for each account. Add tests, and keep
      the limit in the configuration.

  - id: token-expiry
    prompt: |
      Make password reset tokens expire after an hour and work only once. Add tests.

  - id: changelog
    needs: [login-limit, token-expiry]
    review: "" # not worth a review
    prompt: Add both fixes to CHANGELOG.md.
