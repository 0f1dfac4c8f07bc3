package model

// Failure is what the output of a failed check or command says went wrong. It
// guides whom to ask, and never decides an outcome.
type Failure struct {
	// Headline is the failing test or the first error, on one line.
	Headline string `json:"headline,omitempty"`
	// Excerpt is the failing part of the output, within MaxEvidenceBytes.
	Excerpt string `json:"excerpt,omitempty"`
	// Files and Folders are the tracked ones that the failing part names.
	Files   []string `json:"files,omitempty"`
	Folders []string `json:"folders,omitempty"`
	// Digest is the same for two runs that failed in the same way.
	Digest string `json:"digest,omitempty"`
}
