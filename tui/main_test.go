package tui

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"go.uber.org/goleak"
)

// sceneVariable makes the test binary show a scene instead of running tests.
const sceneVariable = "ROUSE_TEST_SCENE"

func TestMain(m *testing.M) {
	if scene := scenes[os.Getenv(sceneVariable)]; scene != nil {
		os.Exit(show(scene()))
	}
	_ = flag.Set("rapid.seed", "1") // the command line can still change it
	goleak.VerifyTestMain(m)
}

func show(h *memoryHost) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP)
	defer stop()
	exit, err := Run(ctx, h, Options{Repo: "shop"})
	if err != nil {
		fmt.Println(err)
		return 1
	}
	fmt.Printf("left %+v\n", exit)
	return 0
}
