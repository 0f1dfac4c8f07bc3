// A dsh plugin that runs the turn described by the first line of standard input,
// and steers it with each later line. It prints each session event as a line of
// JSON. The last event is its own: rouse/done, rouse/gone or rouse/failed. rouse
// then ends the process, since dsh can hang when asked to exit while it still boots.
import { randomUUID } from 'node:crypto'
import { createInterface } from 'node:readline'
import { setImmediate, setTimeout } from 'node:timers/promises'

export const name = 'rouse-turn'
export const inject = ['agentDefaultModel', 'agents', 'sessions', 'sessionPersistence', 'permissionPresets']

const print = event => process.stdout.write(JSON.stringify(event) + '\n')
const message = (text, mark = '') => ({ id: mark + randomUUID(), role: 'user', source: { kind: 'user' }, content: [{ type: 'text', text }] })

export function apply(ctx) {
  run(ctx).catch(error => print({ type: 'rouse/failed', data: { failure: { message: error.message } } }))
}

async function run(ctx) {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]()
  const turn = JSON.parse((await lines.next()).value)
  await ctx.get('loader').await()
  if (!ctx.get('agents')) return // dsh failed to boot, and exits saying why
  checkFit(ctx)
  if (turn.probe) return print({ type: 'rouse/done' })
  const agent = await open(ctx, turn)
  if (!agent) return print({ type: 'rouse/gone' })
  agent.inbox.clear() // steering that an earlier turn did not hear comes again as a follow-up
  // The default preset in the user's settings would outrank the variable.
  ctx.permissionPresets.set(agent.session, turn.readOnly ? 'read-only' : process.env.DSH_PERMISSION_MODE)
  ctx.on('session/event', (session, { type, data }) =>
    print({ type, data, session: session.id, subagent: session !== agent.session }))

  if (turn.compact) {
    await ctx.get('compaction').compactNow(agent, new AbortController().signal)
    await agent.whenIdle()
  } else {
    await work(ctx, agent, turn, lines)
  }
  await ctx.sessions.flush(agent.session)
  print({ type: 'rouse/done' })
}

function checkFit(ctx) {
  const { version } = ctx.sessions.prepare().header // only a draft, which is never stored
  if (version !== 0) throw new Error(`it writes log format ${version}, and rouse reads format 0`)
  if (!ctx.sessionPersistence.inspect) throw new Error('its plugin API has no sessionPersistence.inspect')
}

// A session stays in the directory where it began, so it is of no use in another.
async function open(ctx, { conversation, model }) {
  const cwd = process.cwd()
  const agentOptions = { ...ctx.agentDefaultModel.currentSelection(), ...(model && { model }) }
  if (!conversation) {
    return (await ctx.agents.create({ sessionId: `session-${randomUUID()}`, meta: { cwd }, agentOptions })).agent
  }
  const stored = await ctx.sessionPersistence.inspect(conversation).catch(() => undefined)
  if (stored?.meta.cwd === cwd) return (await ctx.agents.resume({ resumeSessionId: conversation, agentOptions })).agent
}

// work returns once the agent has failed, or has answered with its subagents and
// jobs done with. dsh itself wakes it when one of those ends.
async function work(ctx, agent, turn, steering) {
  const jobs = ctx.get('jobs'), reminded = new Set()
  let subagents = 0, failed = false, over = false, changed = () => {}
  const change = () => new Promise(resolve => { changed = resolve })
  const remind = text => {
    print({ type: 'rouse/reminder', data: { text } })
    agent.followup(message(text))
  }
  ctx.on('subagent/start', () => { subagents++ })
  ctx.on('subagent/end', () => { subagents--; changed() })
  ctx.on('agent/status', () => changed())
  ctx.on('session/event', (session, { type, data }) => {
    if (session === agent.session && type === 'turn/end') failed = data.reason.kind !== 'completed'
  })
  jobs?.onJobsChanged(() => changed())

  agent.followup(message(turn.prompt))
  void (async () => {
    for await (const line of steering) if (!over) agent.steer(message(JSON.parse(line), turn.steeringMark))
  })()
  while (!over) {
    await agent.whenIdle()
    await setImmediate() // for a notice that is on its way
    if (agent.status !== 'idle') continue
    const running = (jobs?.list(agent) ?? []).filter(job => !job.finishedAt && !reminded.has(job.id))
    if (failed) {
      over = true
    } else if (subagents > 0) {
      await change()
    } else if (running.length > 0) {
      if (await Promise.race([change(), setTimeout(turn.graceMs, 'overdue')])) {
        running.forEach(job => reminded.add(job.id))
        remind(turn.stillRunning + running.map(job => job.label).join('\n'))
      }
    } else if (agent.inbox.hasPending) { // dsh wakes an agent only so many times in a row
      remind(turn.workEnded)
    } else {
      over = true
    }
  }
}
