package words

import "rouse/model"

// These fill in the text of a view from its reasons.

// Overview words a graph in brief.
func Overview(g model.Overview) model.Overview {
	v := Voice{GraphID: g.GraphID}
	g.Reason, g.Attention = v.Say(g.Why), v.Say(g.Needs)
	return g
}

// Overviews words a list of graphs in place.
func Overviews(graphs []model.Overview) []model.Overview {
	for i, g := range graphs {
		graphs[i] = Overview(g)
	}
	return graphs
}

// Snapshot words a graph's rows in place.
func Snapshot(s *model.Snapshot) {
	v := Voice{GraphID: s.GraphID}
	s.Overview = Overview(s.Overview)
	for i := range s.Work {
		s.Work[i].Reason = v.Say(s.Work[i].Why)
	}
	for i := range s.Claims {
		s.Claims[i].Reason = v.Cause(s.Claims[i].Why)
	}
	for i := range s.Wakes {
		wake := &s.Wakes[i]
		wake.Reason = v.Say(wake.Why)
		for j := range wake.Attempts {
			if attempt := &wake.Attempts[j]; !attempt.Why.IsZero() {
				attempt.FailureReason = v.Say(attempt.Why)
			}
		}
	}
}

// Detail words one item of a graph.
func Detail(graphID string, d model.Detail) model.Detail {
	v := Voice{GraphID: graphID}
	d.Reason = v.Say(d.Why)
	for _, note := range d.Notes {
		d.Flags = append(d.Flags, v.Say(note))
	}
	return d
}

// Event words an entry of the timeline.
func Event(e model.Event) model.Event {
	if !e.Why.IsZero() {
		e.Text = Voice{GraphID: e.GraphID}.Say(e.Why)
	}
	return e
}
