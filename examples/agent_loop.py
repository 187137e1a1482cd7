"""A small agent loop with the hooks plugged in: the map, the hooks' tools and error triage.

    pip install openai
    OPENAI_API_KEY=... python agent_loop.py MODEL "Where is the config parsed?"

Only active hooks do anything: `agent-hooks status` shows which they are.
"""

import json
import sys

from openai import OpenAI

import agent_hooks

MAX_STEPS = 20
DROPPED = "(dropped to save room)"


def run(model: str, prompt: str) -> str:
    hooks = agent_hooks.load()
    client = OpenAI(max_retries=0)  # triage decides what is worth retrying
    tools = {tool.name: tool for tool in hooks.tools()}
    offered = [
        {
            "type": "function",
            "function": {"name": name, "description": tool.description, "parameters": tool.schema},
        }
        for name, tool in tools.items()
    ]
    messages = [{"role": "user", "content": prompt}]

    def ask_model():
        # Asked for here, the map can be dropped if the request is too long.
        system = {
            "role": "system",
            "content": f"Answer questions about this repository.\n\n{hooks.context(prompt)}",
        }
        extra = {"tools": offered} if offered else {}
        return (
            client.chat.completions.create(model=model, messages=[system, *messages], **extra)
            .choices[0]
            .message
        )

    def drop_oldest_result() -> bool:
        for message in messages:
            if message["role"] == "tool" and message["content"] != DROPPED:
                message["content"] = DROPPED
                return True
        return False

    for _ in range(MAX_STEPS):
        reply = hooks.call(ask_model, shrink=drop_oldest_result)
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            try:
                result = tools[call.function.name].call(**json.loads(call.function.arguments))
            except (agent_hooks.InputError, KeyError, TypeError, ValueError) as error:
                result = f"Bad tool call: {error}"
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return f"No answer after {MAX_STEPS} steps."


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(run(*sys.argv[1:]))
