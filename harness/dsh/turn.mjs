// A dsh plugin that runs the turn described on standard input, and prints each
// session event as a line of JSON. Events of its own are named rouse/*.
import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'

export const name = 'rouse-turn'
export const inject = ['agentDefaultModel', 'agents', 'sessions', 'sessionPersistence', 'permissionPresets']

const print = event => process.stdout.write(JSON.stringify(event) + '\n')

export function apply(ctx) {
  const exit = ctx.get('appExit')
  run(ctx).then(() => exit(0), error => {
    console.error(error.message)
    exit(1)
  })
}

async function run(ctx) {
  const turn = await json(process.stdin)
  await ctx.get('loader').await()
  const agent = await open(ctx, turn)
  if (!agent) return print({ type: 'rouse/gone' })
  if (turn.readOnly) ctx.permissionPresets.set(agent.session, 'read-only')
  ctx.on('session/event', (session, { type, data }) =>
    print({ type, data, session: session.id, subagent: session !== agent.session }))

  if (turn.compact) {
    await ctx.get('compaction').compactNow(agent, new AbortController().signal)
  } else {
    agent.followup({ id: randomUUID(), role: 'user', source: { kind: 'user' }, content: [{ type: 'text', text: turn.prompt }] })
  }
  await agent.whenIdle()
  await ctx.sessions.flush(agent.session)
  print({ type: 'rouse/done' })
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
