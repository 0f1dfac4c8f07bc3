package migrate

import (
	"encoding/json"
	"errors"

	"rouse/boltstore"
	"rouse/model"
)

// The rows of format 1. Each embeds the present row, whose fields either read
// the same or were not there, and adds the fields that have gone.

type header struct {
	model.Header
	Predecessor string `json:"predecessor"`
	// Choice stands in for the selection of a plan that finished by itself.
	Choice  *model.Finish `json:"choice"`
	Dropped []string      `json:"dropped"`
}

type update struct {
	model.Update
	Works []work `json:"add"`
}

type work struct {
	model.Work
	// Continued is set if it goes on with the operator of the first of Earlier.
	// Unmerged is that operator's last commit, if its graph's result lacks it.
	Continued *struct{} `json:"conversation"`
	Unmerged  string    `json:"unmerged"`
}

type claim struct {
	model.Claim
	// Onto is a result tip that the run starts on top of, after a rejection there.
	Onto          string   `json:"onto"`
	ConflictPaths []string `json:"conflicts"`
	// Draft is the saved result while the item's own check runs.
	Draft *model.Record `json:"draft"`
}

// The reviews that have gone. A result that stayed accepted merged only with
// what needed it, or by a finish.
const (
	merging model.Stage = "merging"
	merged  model.Stage = "merged"
	// clashing conflicted with the result branch, or failed the check on it.
	clashing model.Stage = "clashing"
)

// What format 1 allowed one item.
const maxRepairs, maxResumes = 2, 3

func good(r *model.Record) bool {
	return r.Outcome == model.RunSucceeded && (r.Stage == model.Accepted || r.Stage == merged)
}

func rejected(r *model.Record) bool { return r.Stage == model.Faulty || r.Stage == clashing }

// tables are a graph's rows, less the bindings, which the claims imply.
type tables struct {
	header  header
	updates []*update
	claims  []*claim
	records []*model.Record
	// same are the tables that need no change.
	same model.Rows
}

func readTables(former boltstore.FormerGraph) (t tables, err error) {
	err = errors.Join(
		json.Unmarshal(former.Header, &t.header),
		readTable(former, "schedule", &t.updates), readTable(former, "claims", &t.claims), readTable(former, "records", &t.records),
		readTable(former, "provisions", &t.same.Provisions), readTable(former, "wakes", &t.same.Wakes),
		readTable(former, "attempts", &t.same.Attempts), readTable(former, "events", &t.same.Events),
	)
	return t, err
}

func readTable[Row any](former boltstore.FormerGraph, name string, rows *[]*Row) error {
	for _, value := range former.Tables[name] {
		row := new(Row)
		if err := json.Unmarshal(value, row); err != nil {
			return err
		}
		*rows = append(*rows, row)
	}
	return nil
}
