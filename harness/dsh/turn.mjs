// A dsh plugin that runs the turn described on standard input, and prints each
// session event as a line of JSON. The last event is its own: rouse/done,
// rouse/gone or rouse/failed. rouse then ends the process, since dsh can hang
// when asked to exit while it still boots.
import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'

export const name = 'rouse-turn'
export const inject = ['agentDefaultModel', 'agents', 'sessions', 'sessionPersistence', 'permissionPresets']

const print = event => process.stdout.write(JSON.stringify(event) + '\n')

export function apply(ctx) {
  run(ctx).catch(error => print({ type: 'rouse/failed', data: { failure: { message: error.message } } }))
}

async function run(ctx) {
  const turn = await json(process.stdin)
  await ctx.get('loader').await()
  if (!ctx.get('agents')) return // dsh failed to boot, and exits saying why
  const agent = await open(ctx, turn)
  if (!agent) return print({ type: 'rouse/gone' })
  // The default preset in the user's settings would outrank the variable.
  ctx.permissionPresets.set(agent.session, turn.readOnly ? 'read-only' : process.env.DSH_PERMISSION_MODE)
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
