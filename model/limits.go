package model

// Limits of one update from a supervisor.
const (
	MaxWorkPerUpdate   = 32
	MaxInputsPerWork   = 64
	MaxSelectedResults = 64
	MaxStopsPerUpdate  = 20
	MaxResultIDs       = 64
)

// Limits of any schedule. Characters are UTF-16 code units.
const (
	MaxWorkPerGraph     = 100_000
	MaxNeedsPerUpdate   = 1_000_000
	MaxInstructionChars = 60_000
	MaxReasonChars      = 4_000
	MaxIDChars          = 256
	MaxJobs             = 1_024
	MaxRetries          = 100
	MaxAttempts         = 32
	// MaxTextBytes bounds the prompts and commands of a plan, with each written out.
	MaxTextBytes    = 64 << 20
	MaxListingBytes = 16 << 20
)

// Bounds on text that is kept or handed on.
const (
	MaxSummaryBytes  = 16 << 10
	MaxHandoffBytes  = 48 << 10
	MaxEvidenceBytes = 8 << 10
	// MaxChangeFiles bounds the names stored with a change, which only guide blame.
	MaxChangeFiles = 2_000
)

// How often rouse tries again by itself.
const (
	DefaultRepairs  = 2
	MaxResumes      = 3
	MaxWakeAttempts = 3
	MaxReminders    = 2
	// MaxVerdictTries is how often a reviewer or a judge is asked for one verdict.
	MaxVerdictTries = 3
	// MaxExcuses is how often an item gets its attempts back over a provider's fault.
	MaxExcuses = 8
)
