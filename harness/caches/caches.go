// Package caches lets build tools keep their caches inside an agent's sandbox.
package caches

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"rouse/harness/proc"
)

// A cache is in the folder that its variable names, or else in its usual one.
type cache struct{ tool, variable, usual string }

// all leaves out folders that also hold programs, settings or the source of
// dependencies, such as ~/.cargo, ~/.gradle and Go's module cache.
func all() []cache {
	home, _ := os.UserHomeDir() // with no home, no usual folder is absolute
	system, _ := os.UserCacheDir()
	xdg := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	return []cache{
		{"go", "GOCACHE", filepath.Join(system, "go-build")},
		{"golangci-lint", "GOLANGCI_LINT_CACHE", filepath.Join(system, "golangci-lint")},
		{"staticcheck", "STATICCHECK_CACHE", filepath.Join(system, "staticcheck")},
		{"npm", "npm_config_cache", filepath.Join(home, ".npm")},
		{"yarn", "YARN_CACHE_FOLDER", filepath.Join(system, "yarn")},
		{"pip", "PIP_CACHE_DIR", filepath.Join(system, "pip")},
		{"uv", "UV_CACHE_DIR", filepath.Join(xdg, "uv")},
		{"ccache", "CCACHE_DIR", filepath.Join(system, "ccache")},
		{"zig", "ZIG_GLOBAL_CACHE_DIR", filepath.Join(xdg, "zig")},
	}
}

// Folders lists the person's caches, for a sandbox to make writable. It makes
// the missing folder of an installed tool, which the tool could not do there.
func Folders() (folders []string) {
	for _, c := range all() {
		folder := cmp.Or(os.Getenv(c.variable), c.usual)
		if !filepath.IsAbs(folder) {
			continue
		}
		if _, err := proc.Find(c.tool, "", os.Environ()); err == nil {
			_ = os.MkdirAll(folder, 0o700) // the tool will say so itself
		}
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			folders = append(folders, folder)
		}
	}
	return folders
}

// MovedTo gives the variables that move the caches into a private folder under
// shared, for a sandbox that can open no other folder.
func MovedTo(shared string) (env []string, err error) {
	dir := filepath.Join(shared, fmt.Sprint("rouse-caches-", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil, fmt.Errorf("%s is not a folder of your own; remove it", dir)
	}
	for _, c := range all() {
		env = append(env, c.variable+"="+filepath.Join(dir, c.tool))
	}
	return env, nil
}
