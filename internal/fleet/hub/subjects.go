// Package hub sets up a stock nats-server, hands out its keys and connects to it.
package hub

// The hub carries these subjects. W is a worker's name, and H a random id that a
// host has for as long as it runs.
//
//	call.W             host to worker   calls, which are never stored
//	reply.W.H.*        worker to host   their answers
//	vacate.W           host to worker   a run needs its room no more
//	order.Q.*          host to ORDERS   work for any worker that has Q's program
//	errand.W.*         host to ERRANDS  work for W
//	bell.W, bell.any   host to worker   a queue has been made
//	ask.W.H            worker to host   it has room for an order or errand
//	roll               host to workers  each is to renew its key in ALIVE now
//	twin.W             worker to itself whether it is running elsewhere
//
// A host makes whichever of the streams and ALIVE the hub lacks, and repeats its
// offers, each time it connects.
const (
	Orders  = "ORDERS"
	Errands = "ERRANDS"
	Alive   = "ALIVE"
	Roll    = "roll"
	// Revoked, as a worker's value in ALIVE, has the hosts that are running forget it.
	Revoked = "revoked"
	// PacksPrefix and a worker's name make the name of its bucket in the object store.
	PacksPrefix = "packs-"
)

// Calls is where a worker takes calls.
func Calls(worker string) string { return "call." + worker }

// Replies begins the subjects on which a worker answers calls.
func Replies(worker string) string { return "reply." + worker + "." }

// Vacate is where a worker hears of room that is free again.
func Vacate(worker string) string { return "vacate." + worker }

// Bell is where a worker, or any, hears of a new queue.
func Bell(worker string) string { return "bell." + worker }

// Asks is where a worker asks a host for a run.
func Asks(worker, host string) string { return "ask." + worker + "." + host }

// Twin is where a worker answers another that has the same key.
func Twin(worker string) string { return "twin." + worker }

// Inbox begins the subjects on which a worker gets answers.
func Inbox(worker string) string { return "inbox." + worker }

// permissions are all that a worker may do. It may make no stream, since a
// stream can copy and republish what belongs to others.
func permissions(worker string) (publish, subscribe []string) {
	const api = "$JS.API."
	bucket := PacksPrefix + worker
	packs := "OBJ_" + bucket
	publish = []string{
		Replies(worker) + ">", Asks(worker, "*"), Twin(worker), Inbox(worker) + ".>",
		"$KV." + Alive + "." + worker, api + "STREAM.INFO.KV_" + Alive,
		"$O." + bucket + ".>", api + "STREAM.INFO." + packs, api + "DIRECT.GET." + packs + ".>", api + "STREAM.PURGE." + packs,
	}
	for _, queue := range []string{Orders + ".*", Errands + "." + worker} {
		publish = append(publish, api+"CONSUMER.INFO."+queue, api+"CONSUMER.MSG.NEXT."+queue, "$JS.ACK."+queue+".>", "$JS.ACK.*.*."+queue+".>")
	}
	return publish, []string{Calls(worker), Vacate(worker), Bell(worker), Bell("any"), Roll, Twin(worker), Inbox(worker) + ".>"}
}
