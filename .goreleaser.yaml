version: 2
project_name: rouse

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish; do go run . completion $shell >completions/rouse.$shell; done'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X rouse/internal/cli.version={{ .Version }}"]
    flags: [-trimpath]

archives:
  - files: [README.md, CHANGELOG.md, completions/*, contrib/*, docs/**, examples/**]

nfpms:
  - formats: [deb]
    maintainer: The rouse maintainers
    description: Supervises durable graphs of coding agents
    section: devel
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - {src: completions/rouse.bash, dst: /usr/share/bash-completion/completions/rouse}
      - {src: completions/rouse.zsh, dst: /usr/share/zsh/vendor-completions/_rouse}
      - {src: completions/rouse.fish, dst: /usr/share/fish/vendor_completions.d/rouse.fish}
      - {src: contrib/rouse@.service, dst: /usr/lib/systemd/user/rouse@.service}
      - {src: docs, dst: /usr/share/doc/rouse, type: tree}

changelog:
  disable: true
