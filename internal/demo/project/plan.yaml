# Renames a shell function across a small project. Each item is a command, so
# no agent is needed; the pauses are there for you to watch.
graph: demo
check: sh test.sh
work:
  - id: core
    run: sh steps/rename.sh lib
  - id: callers
    each: [api, web, cli]
    needs: [core]
    retries: 1
    run: sh steps/rename.sh "$ROUSE_ITEM"
  - id: changelog
    needs: [callers]
    run: sh steps/changelog.sh
