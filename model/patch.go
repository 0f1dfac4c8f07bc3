package model

// Patch is the difference between the files of two commits. Their ancestry
// means nothing.
type Patch struct {
	Base   string `json:"base"`
	Commit string `json:"commit"`
}

// Layer is one commit of a stack. Equal layers on an equal base give the same
// commit, so that a stack can be built again after a crash.
type Layer struct {
	Patches []Patch
	Message string
	At      Time
}

// Built is a stack, as far as it could be built.
type Built struct {
	// Commits has one entry for each layer that applied. A layer that changes
	// nothing repeats the commit below it.
	Commits []string
	// Tree names the files of the last commit, or of the base.
	Tree     string
	Conflict *Conflict
}

// Conflict is the first patch of a stack that did not apply.
type Conflict struct {
	// Layer and Patch say which it is.
	Layer, Patch int
	// Below is a commit of all that came before it. Commit is a child of Below
	// with the patch applied as far as it goes, conflict markers included.
	Below, Commit string
	Files         []ConflictFile
}

// ConflictFile is a file that both sides changed.
type ConflictFile struct {
	Path string `json:"path"`
	// Kind is git's word for a conflict that leaves no markers, such as
	// "binary" or "modify/delete". It is empty if the file has markers.
	Kind string `json:"kind,omitempty"`
}

// Landing is a stretch of commits that land put on a branch. It counts only
// where git says that a branch has it.
type Landing struct {
	Branch string `json:"branch"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// HandoutFolder is the folder of a tree that holds what a run is given to read.
const HandoutFolder = ".rouse-repair"

// InputsFile, in an agent's HandoutFolder, is $ROUSE_INPUTS.
const InputsFile = "inputs.json"

// FileEdit is what a patch does to one file.
type FileEdit struct {
	// From is the earlier path of one that has moved.
	Path, From string
	// Old and New name its contents. One is empty if it is added or deleted.
	Old, New      string
	OldSize, Size int64
	Link          bool
}
