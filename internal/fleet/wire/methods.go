// Package wire is what a host and a worker say to each other.
//
// In every request, a graph's folder is only its last name, and Tree.Checkout is
// the digest of the checkout's included files. So no path of the host's travels.
package wire

import (
	"io/fs"

	"rouse/internal/fleet/packs"
	"rouse/internal/worker"
	"rouse/model"
)

// Protocol rises with each change that an older side would misread.
const Protocol = 2

// Method names a call with its types.
type Method[Request, Result any] string

// The calls of [worker.Worker].
const (
	Prepare Method[Preparing, Outcome[worker.Prepared]]             = "prepare"
	Start   Method[Starting, bool]                                  = "start"
	Wait    Method[Reading, worker.Ending]                          = "wait"
	Stop    Method[worker.Run, bool]                                = "stop"
	Read    Method[Reading, worker.Chunk]                           = "read"
	Answer  Method[Answering, Answered]                             = "answer"
	Steer   Method[Steering, bool]                                  = "steer"
	Save    Method[worker.SaveRequest, Outcome[worker.Saved]]       = "save"
	Check   Method[worker.CheckRequest, Outcome[worker.Checked]]    = "check"
	Diff    Method[Diffing, string]                                 = "diff"
	Release Method[worker.ReleaseRequest, Outcome[worker.Released]] = "release"
)

// The calls that move a repository's contents, and the doctor's.
const (
	// Survey says what a worker lacks.
	Survey Method[Needs, Stock] = "survey"
	// Take gives a worker commits, and Furnish included files.
	Take    Method[Shipment, bool]   = "take"
	Furnish Method[Furnishing, bool] = "furnish"
	// Give asks a worker for commits.
	Give Method[packs.Selection, packs.Parcel] = "give"
	// Forget drops the refs of a graph that was released, once the host has what they keep.
	Forget Method[Forgetting, bool] = "forget"
	// Probe gives the version of an agent's program.
	Probe Method[Probing, string] = "probe"
	// Clock gives the worker's time.
	Clock Method[bool, model.Time] = "clock"
)

// Header begins each request.
type Header struct {
	Protocol int
	Method   string
	// Disk is the one that the host takes the worker to have.
	Disk string
	// Repo is the random id of the host's repository, and ObjectFormat its kind of hash.
	Repo, ObjectFormat string
}

// Preparing has the text of each log that is handed out, by the id of its run.
type Preparing struct {
	worker.PrepareRequest
	Logs map[string][]byte
}

// Starting says whether there are inputs, since an empty list arrives as none.
type Starting struct {
	Run       worker.Run
	Launch    worker.Launch
	HasInputs bool
	Scripts   Scripts
}

// Scripts are the files that an agent's command names, by their place in it.
type Scripts map[int]File

// Probing asks about an agent.
type Probing struct {
	Agent   model.Agent
	Scripts Scripts
}

// Reading asks for a run's output from an offset.
type Reading struct {
	Run    worker.Run
	Offset int64
	Wait   bool
}

// Answering is [worker.Worker.Answer].
type Answering struct {
	Run   worker.Run
	AskID string
	Allow bool
}

// Answered has the request that was answered, if one was.
type Answered struct{ Ask *model.Ask }

// Steering is [worker.Worker.Steer].
type Steering struct {
	Run   worker.Run
	Words []string
}

// Diffing is [worker.Worker.Diff].
type Diffing struct {
	Tree worker.Tree
	From string
}

// Outcome is a result, with the refs in which the call may have kept work.
type Outcome[Result any] struct {
	Result Result
	Refs   []packs.Ref
}

// Event is what a call reports before its end.
type Event struct {
	Output   worker.Chunk
	Progress *model.Progress
	Began    bool
}

// Needs are what a worker must have for a call.
type Needs struct {
	Graph, Checkout string
	Commits         []string
}

// Stock is how a worker stands to some [Needs].
type Stock struct {
	LacksCommits  []string
	LacksCheckout bool
	// Has are some commits whose history it has, up to those that Shallow names.
	Has     []string
	Shallow string
}

// Shipment is commits for a graph, and the files of the host's git directory that go with them.
type Shipment struct {
	Graph            string
	Commits          []string
	Parcel           packs.Parcel
	Shallow, Exclude string
}

// Furnishing is the files that a checkout's .worktreeinclude lists.
type Furnishing struct {
	Graph, Checkout string
	Files           []File
}

// File is a regular file, or a link whose target is its content.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// Forgetting names a graph's folder, the beginning of its rescue refs, and the refs that the host has seen.
type Forgetting struct {
	Graph, RescueRefs string
	Refs              []packs.Ref
}
