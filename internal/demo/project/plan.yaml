graph: demo
work:
  - id: core
    prompt: Rename greet to welcome in lib/.
  - id: callers
    each: [api, web, cli]
    needs: [core]
    prompt: Update the callers of greet in {{item}}/.
