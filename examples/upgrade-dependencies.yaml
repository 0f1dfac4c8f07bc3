# Commands do what is mechanical, and an agent only what takes judgement. The
# upgrades run in turn because they share a lock file. One that breaks the check
# shares a commit with its fixes. `rouse drop upgrade-dependencies eslint` takes
# the last one back out.
agent: claude
setup: npm ci
check: npm test
work:
  - id: react
    run: npm install react@latest react-dom@latest
    retries: 2 # a registry can be flaky
    timeout: 10m

  - id: react-fixes
    needs: [react]
    merge: true
    prompt: |
      React has just been upgraded to its latest release. Read its changelog, and
      mend what the upgrade broke or deprecated. Do not weaken or delete a test.

  - id: eslint
    needs: [react-fixes]
    run: npm install --save-dev eslint@latest
    retries: 2
    timeout: 10m

  - id: eslint-fixes
    needs: [eslint]
    prompt: |
      ESLint has just been upgraded. Migrate its configuration, and fix what it now
      reports. Do not turn a rule off to do so.
    check: npm run lint
