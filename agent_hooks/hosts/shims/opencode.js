// Written by `agent-hooks install opencode`; `agent-hooks uninstall opencode` removes it. It passes events to the program and applies its replies.
import { execFile } from "node:child_process";

const PROGRAM = "agent-hooks";

// If the program is missing, slow or broken, the reply is empty.
const ask = (event) =>
  new Promise((resolve) => {
    const options = { timeout: 30_000, maxBuffer: Infinity, windowsHide: true };
    const { stdin } = execFile(PROGRAM, ["hook", "opencode"], options, (_, output) => resolve(output));
    stdin?.on("error", () => {}).end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch(() => ({}));

// The program's counts of retries, by session. Successful calls are reported only while there are any.
const memos = new Map();

// The response that opencode should see for a model call: the original, unless the program rewords a failure.
const review = async (cwd, session_id, url, response) => {
  const memo = memos.get(session_id);
  if (response.ok && !memo) return response;
  const reply = await ask({
    hook_event_name: "ModelCall",
    cwd,
    session_id,
    memo,
    path: new URL(url).pathname,
    status: response.status,
    headers: Object.fromEntries(response.headers),
    body: response.ok ? "" : await response.clone().text(),
  });
  reply.memo ? memos.set(session_id, reply.memo) : memos.delete(session_id);
  return reply.response ? new Response(reply.response.body, reply.response) : response;
};

// A subagent has a session of its own. Events name the user's session, and the subagent's as `agent_id`.
const identify = async (id, parentOf) => {
  const parent = await parentOf(id).catch(() => undefined);
  return parent ? { ...(await identify(parent, parentOf)), agent_id: id } : { session_id: id };
};

// The prompt size at which to compact, by session. The user's copy and the repository's share it.
const sizes = (globalThis.agentHooksSizes ??= new Map());
const compacting = (globalThis.agentHooksCompacting ??= new Set());

// Whether to compact after a step. It is never true for a turn's last step, nor again until the prompt has shrunk.
const shouldCompact = ({ sessionID, finish, tokens }) => {
  if (!finish || !tokens) return false;
  const isTooLong = tokens.input + tokens.cache.read + tokens.cache.write > sizes.get(sessionID);
  if (!isTooLong) compacting.delete(sessionID);
  if (!isTooLong || finish !== "tool-calls" || compacting.has(sessionID)) return false;
  compacting.add(sessionID);
  return true;
};

// opencode 1.x
const server = async ({ client, directory: cwd }) => {
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID;
  const contexts = new Map();
  const userSessions = new Map();
  // It has no hook for failed calls. A provider's own fetch may hold its login, so the global one is wrapped.
  const send = fetch;
  const watched = async (input, init) => {
    const response = await send(input, init);
    if (init?.method !== "POST") return response;
    const headers = new Headers(init.headers);
    const id = headers.get("x-opencode-session") ?? headers.get("x-session-affinity") ?? undefined;
    return review(cwd, userSessions.get(id) ?? id, input.url ?? input, response);
  };
  // Only once, though the user's copy and the repository's may both be loaded.
  globalThis.agentHooksFetch ??= globalThis.fetch = Object.assign(watched, send);
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.map((part) => (part.synthetic ? "" : part.text)).join("\n");
      const who = await identify(sessionID, parentOf);
      userSessions.set(sessionID, who.session_id);
      const { context, notice, compact_at } = await ask({ hook_event_name: "SystemPrompt", cwd, prompt, ...who });
      contexts.set(sessionID, context);
      sizes.set(sessionID, compact_at);
      if (notice) client.tui.showToast({ body: { message: notice, variant: "warning" } }).catch(() => {});
    },
    event: async ({ event: { type, properties } }) => {
      if (type !== "message.updated" || !shouldCompact(properties.info)) return;
      const { sessionID, providerID, modelID } = properties.info;
      client.session.summarize({ path: { id: sessionID }, body: { providerID, modelID, auto: true } }).catch(() => {});
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = contexts.get(sessionID);
      if (context && !system.includes(context)) system.push(context);
    },
  };
};

// opencode 2
const setup = async ({ location: { directory: cwd }, event, mcp, session }) => {
  const parentOf = async (sessionID) => (await session.get({ sessionID })).parentID;
  const contexts = new Map();
  // By default an MCP tool can be called only from a script, and is not in the model's list of tools.
  await mcp.transform((servers) => servers.update("agent-hooks", (config) => void (config.codemode ??= false)));
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const who = await identify(sessionID, parentOf);
    const { context, compact_at } = await ask({ hook_event_name: "SystemPrompt", cwd, prompt: prompt.text, ...who });
    contexts.set(sessionID, context);
    sizes.set(sessionID, compact_at);
  });
  const addContext = ({ sessionID, system }) => {
    const text = contexts.get(sessionID);
    if (text && !system.some((part) => part.text === text)) system.push({ type: "text", text });
  };
  await session.hook("context", addContext);
  await session.hook("compaction", addContext); // with the same system prompt, the provider's cache serves it
  const watchSteps = async () => {
    for await (const { type, data } of event.subscribe()) {
      if (type !== "session.step.ended" || !shouldCompact(data)) continue;
      session.compact({ sessionID: data.sessionID }).catch(() => {});
    }
  };
  watchSteps().catch(() => {});
  await session.hook("http.response", async (call) => {
    const { session_id } = await identify(call.sessionID, parentOf);
    call.response = await review(cwd, session_id, call.request.url, call.response);
  });
};

export default { id: "agent-hooks", server, setup };
