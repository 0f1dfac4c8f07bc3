#!/bin/bash
# Usage, from the project's root: .ci/isolated internal/migrate/testdata/record.sh BINARY
#
# Records the format 1 stores beside this script. BINARY is rouse as built from
# commit 91564dc. Needs jq and GNU tar. NAME.tar.gz holds repo/ and state/ as
# they were in /tmp/rouse-format1/NAME, and NAME.GRAPH.json is that binary's status.
# To use one elsewhere, replace that path in repo/.git/worktrees/*/gitdir, in
# state/rouse/*/*/.git and in the store's values, renewing their checksums.
set -eu
binary=$(realpath "$1") out=$(dirname "$(realpath "$0")") root=/tmp/rouse-format1
mkdir $root
trap 'rm -rf $root' EXIT
rouse() { "$binary" "$@"; }

await() {
	for _ in $(seq 300); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done
	echo "$name: never true: $*" >&2
	exit 1
}
is() { rouse status "$1" --json | jq -e --arg id "$2" --arg status "$3" '.work[] | select(.workId == $id) | .status == $status'; }
holds() { rouse status "$1" --json | jq -e "$2"; }

begin() {
	name=$1
	mkdir -p "$root/$name"/{repo/callers,state} "$root/$name.gates"
	cd "$root/$name/repo"
	export XDG_STATE_HOME=$root/$name/state GATES=$root/$name.gates
	git init -q -b main --template=
	git config user.name User
	git config user.email user@example.com
	echo Old | tee api callers/a callers/b >/dev/null
	echo base | tee shared pair >/dev/null
	cat >gate.sh <<-'E'
		# While recording, waits until the gate $1 is opened.
		[ -z "${GATES:-}" ] || { touch "$GATES/$1.reached"; until [ -e "$GATES/$1" ]; do sleep 0.1; done; }
	E
	cat >check.sh <<-'E'
		for file in callers/*; do cmp -s api "$file" || { echo "$file: undefined: $(cat "$file")"; exit 1; }; done
		[ ! -e waiting ] || sh gate.sh merge
	E
	cat >agent.sh <<-'E'
		cat >/dev/null
		case $ROUSE_WORK in
		loser) sh gate.sh loser; grep -q '<<<' shared || echo loser >shared ;;
		join) echo left and right >pair ;;
		rename) echo New >api ;;
		callers-*) echo New >"callers/$ROUSE_ITEM" ;;
		live | late) sh gate.sh "$ROUSE_WORK"; echo "$ROUSE_WORK" >"$ROUSE_WORK" ;;
		notes*) echo "a note" >>notes ;;
		*) echo "$ROUSE_WORK" >"$ROUSE_WORK" ;;
		esac
		echo "Did $ROUSE_WORK."
	E
	cat >rouse.yaml <<-'E'
		check: sh check.sh
		checks: 2
		agents: {scripted: {harness: command, command: [sh, agent.sh]}}
	E
	git add -A
	git commit -qm Begin
	"$binary" serve >/dev/null &
	host=$!
	await test -e .git/rouse/control.db
}
run() { { echo "graph: g"; echo "work:"; cat; } | rouse run - --detach "$@"; }
statuses() { for graph in "$@"; do rouse status "$graph" --json | jq . >"$out/$name.$graph.json"; done; }
archive() { tar -C "$root/$name" --sort=name --owner=0 --group=0 --numeric-owner --warning=no-file-ignored -cf - repo state | gzip -9n >"$out/$name.tar.gz"; }
end() { statuses "$@"; rouse shutdown; wait $host; archive; }

begin open
echo '{"status":"idle"}' >../state/session.jsonl
rouse session add mine --log ../state/session.jsonl --deliver 'cat >/dev/null'
run --session mine <<'E'
- {id: loser, prompt: Rewrite shared.}
- {id: merged, run: echo merged >shared}
- {id: step, prompt: Add a file.}
- {id: dependent, needs: step, run: "echo broken; exit 1"}
- {id: blocked, needs: dependent, prompt: Add a file.}
- {id: left, run: echo left >pair}
- {id: right, run: echo right >pair}
- {id: join, needs: [left, right], prompt: Join both sides.}
- {id: aside, prompt: Add a file., merge: false}
- {id: notes, prompt: Write a note.}
E
await is g merged succeeded
touch "$GATES/loser"
await is g notes succeeded
rouse tell g notes "Write another."
await holds g 'all(.work[]; .status != "running" and .status != "waiting")'
await sh -c "'$binary' wake list g | grep -q delivered"
rouse wake add g --id hourly --in 1h --every 1h --note "Is anything stuck?"
rouse wake add g --id cancelled --in 1h --note "Never mind."
rouse wake cancel g cancelled
end g

begin finished
run <<'E'
- {id: rename, prompt: Rename Old to New.}
- {id: callers, each: [a, b], needs: rename, prompt: "Update callers/{{item}}."}
- {id: unwanted, prompt: Add a file.}
- {id: late, prompt: Add a file.}
E
for item in callers-a callers-b unwanted; do await is g $item succeeded; done
git switch -q rouse/g/result
echo "by hand" >hand
git add hand
git commit -qm "Add a file by hand"
git switch -q main
touch "$GATES/late"
rouse wait g
rouse drop g unwanted
end g

first() {
	run <<-'E'
		- {id: notes, prompt: Write a note.}
		- {id: step, prompt: Add a file.}
		- {id: dependent, needs: step, run: cp step dependent}
	E
	rouse wait g
}

begin landed
first
rouse land g
end g

begin line
first
rouse tell g notes "Write another."
rouse wait g-2
rouse add g-2 --id third --prompt "Add a file."
rouse wait g-3
end g g-2 g-3

begin line-landed
first
rouse land g
rouse tell g notes "Write another."
rouse wait g-2
end g g-2

begin killed
run <<'E'
- {id: live, prompt: Add a file.}
- {id: waiting, prompt: Add a file.}
- {id: checked, prompt: Add a file., check: sh gate.sh own}
E
for gate in live merge own; do await test -e "$GATES/$gate.reached"; done
statuses g
kill -9 $host
touch "$GATES/live"
await grep -rq --include=shim.json '"Exit".*Did live' ../state
archive
touch "$GATES"/{merge,own}

begin tangled
printf '%s\n' 'log merge=lines' 'news merge=union' >.gitattributes
printf '%s\n' a - - - b >log
echo base >news
git config merge.lines.driver 'touch ../driver-ran; git merge-file --union %A %O %B'
git add -A
git commit -qm "Merge lists by their lines"
run <<'E'
- {id: step, prompt: Add a file.}
- {id: early, needs: step, run: cp step early}
- {id: late, needs: step, prompt: Add a file.}
- {id: list, each: [a, b], run: 'sh gate.sh list; echo "$ROUSE_ITEM" >>news; sed -i "s/$ROUSE_ITEM/done/" log'}
- {id: left, run: echo left | tee pair >left}
- {id: right, run: echo right | tee pair >right}
- {id: join, needs: [left, right], prompt: Join both sides.}
- {id: after, needs: join, run: cp pair after}
- {id: nothing, needs: late, run: "true"}
- {id: choice, each: [a, b], run: 'echo "$ROUSE_ITEM" >choice', merge: false}
E
await is g early succeeded
touch "$GATES/list"
for item in list-a list-b after; do await is g $item succeeded; done
touch "$GATES/late"
rouse wait g
rouse finish g early list-a list-b after nothing choice-b
end g

begin interleaved
run <<'E'
- {id: step, prompt: Add a file.}
- {id: early, needs: step, run: echo early >shared}
- {id: between, run: "sh gate.sh between; echo between >>shared", retries: 1}
- {id: late, needs: step, prompt: Add a file.}
E
await is g early succeeded
touch "$GATES/between"
await is g between succeeded
touch "$GATES/late"
rouse wait g
end g

begin clashed
run <<'E'
- {id: loser, prompt: Rewrite shared.}
- {id: merged, run: echo merged >shared}
- {id: live, prompt: Add a file.}
E
await is g merged succeeded
rouse stop g live
rouse pause g
touch "$GATES/loser"
await holds g '.claims[] | select(.workId == "loser") | .outcome == "failed"'
end g

# Has the host killed at the step $1 of the command that follows.
crash() {
	rouse shutdown
	wait $host
	ROUSE_CRASH_AT=$1 "$binary" serve >"$GATES/served" 2>&1 &
	host=$!
	await test -s "$GATES/served"
	"${@:2}" || true
	wait $host || true
}

begin line-open
run <<'E'
- {id: notes, prompt: Write a note.}
- {id: aside, prompt: Add a file., merge: false}
E
rouse wait g
crash claimed rouse tell g aside "Go on."
statuses g g-2
archive

begin half-merged
crash merged run <<<'- {id: notes, prompt: Write a note.}'
statuses g
archive
