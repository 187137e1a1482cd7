// Written by `agent-hooks install pi`; `agent-hooks uninstall pi` removes it. It only relays: all choices are the program's.
import { execFile } from "node:child_process";

const PROGRAM = "agent-hooks";
let memo: unknown;
let compactAt: number | undefined;

// A program that is missing, slow or broken answers nothing.
const ask = (event: object, ctx: any): Promise<any> =>
  new Promise((resolve) => {
    const options = { timeout: 30_000, maxBuffer: Infinity };
    const { stdin } = execFile(PROGRAM, ["hook", "pi"], options, (_, output) => resolve(output));
    const session = { cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId(), memo };
    stdin?.on("error", () => {}).end(JSON.stringify({ ...event, ...session }));
  })
    .then((output) => JSON.parse(output as string))
    .catch(() => ({}))
    .then((reply) => ((memo = reply.memo), reply));

const REAL_WINDOW = Symbol.for("agent-hooks.contextWindow");
const restoreWindow = (_: unknown, { model }: any) => {
  if (!model?.[REAL_WINDOW]) return;
  model.contextWindow = model[REAL_WINDOW];
  delete model[REAL_WINDOW];
};

export default function (pi: any) {
  pi.on("before_agent_start", async (event: any, ctx: any) => {
    const { context, notice, compact_at } = await ask({ hook_event_name: "SystemPrompt", prompt: event.prompt }, ctx);
    compactAt = compact_at;
    if (context) event.systemPromptOptions.sections.agent_hooks = context;
    if (notice) ctx.ui.notify(notice, "warning");
  });
  // pi compacts between two steps if the prompt nearly fills the model's window, and `ctx.compact()` would abort
  // the turn. So past the size, the window is made to look full until pi has checked it.
  pi.on("turn_end", (_: unknown, ctx: any) => {
    const tokens = ctx.getContextUsage()?.tokens;
    if (!compactAt || !(tokens > compactAt) || tokens >= ctx.model.contextWindow) return;
    ctx.model[REAL_WINDOW] ??= ctx.model.contextWindow;
    ctx.model.contextWindow = tokens + 1;
  });
  for (const name of ["session_before_compact", "turn_start", "agent_settled"]) pi.on(name, restoreWindow);
  pi.on("message_end", async ({ message }: any, ctx: any) => {
    const failed = message.stopReason === "error";
    if (message.role !== "assistant" || message.stopReason === "aborted" || !(failed || memo)) return;
    const { error } = await ask({ hook_event_name: "ModelCall", error: failed ? (message.errorMessage ?? "") : null }, ctx);
    if (error) return { message: { ...message, errorMessage: error } };
  });
}
