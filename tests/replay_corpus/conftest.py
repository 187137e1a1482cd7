"""Small model-written logs. Each format tells the same story: search, read, fail an edit, edit, hit an error."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from replay_corpus import read_corpus

PROMPT = "Rename greet to welcome"
MATCH = "src/app.py:1:def greet():"
ERROR = "529 Overloaded"


class Logs:
    """Builds each format's records, a second apart, for a session recorded in `root`."""

    def __init__(self, folder):
        self.folder = folder
        self.root = "/home/dev/project"
        self.id = "s1"
        self.now = datetime(2026, 2, 1, tzinfo=UTC)
        self.serial = 0

    def tick(self):
        self.serial += 1
        self.now += timedelta(seconds=1)
        return self.now.isoformat().replace("+00:00", "Z")

    def encode(self, content):
        if isinstance(content, dict):
            return json.dumps(content, indent=2, ensure_ascii=False).encode()
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in content).encode()

    def write(self, content, name="log.jsonl"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else self.encode(content))
        return path

    def line(self, kind, content=None, **fields):
        """A Claude Code record."""
        record = {"type": kind, "timestamp": self.tick(), "uuid": f"u{self.serial}", "sessionId": self.id}
        message = {} if content is None else {"message": {"role": kind, "content": content}}
        return record | {"cwd": self.root} | message | fields

    def use(self, name, input, result="ok", failed=False, **fields):
        """A Claude Code call and its result."""
        id = f"toolu_{self.serial:024}"
        answer = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}
        return [
            self.line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}], **fields),
            self.line("user", [answer], **fields),
        ]

    def edit(self, path, **fields):
        return self.use("Edit", {"file_path": path}, **fields)

    def item(self, kind, **payload):
        """A Codex record."""
        return {"timestamp": self.tick(), "type": kind, "payload": payload}

    def said(self, role, text):
        return self.item("response_item", type="message", role=role, content=[{"text": text}])

    def claude_code(self):
        return [
            self.line("user", PROMPT),
            *self.use("Grep", {"pattern": "greet"}, MATCH),
            *self.use("Read", {"file_path": f"{self.root}/src/app.py"}),
            *self.edit(f"{self.root}/README.md", failed=True),
            *self.edit(f"{self.root}/src/app.py"),
            self.line("assistant", [{"type": "text", "text": "Done ✓"}]),
            self.line("assistant", [{"type": "text", "text": ERROR}], isApiErrorMessage=True),
        ]

    def codex(self, **meta):
        def call(kind, output, **fields):
            id = f"call_{self.serial:024}"
            return [
                self.item("response_item", type=kind, call_id=id, **fields),
                self.item("response_item", type=f"{kind}_output", call_id=id, output=output),
            ]

        def shell(command, output):
            header = "Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n"
            return call(
                "function_call", header + output, name="exec_command", arguments=json.dumps({"cmd": command})
            )

        def patch(path, output):
            text = f"*** Begin Patch\n*** Update File: {path}\n*** End Patch"
            return call("custom_tool_call", output, name="apply_patch", input=text)

        return [
            self.item("session_meta", id=self.id, cwd=self.root, **meta),
            self.said("user", "<environment_context>...</environment_context>"),
            self.said("user", PROMPT),
            self.item("event_msg", type="user_message", message=PROMPT),
            *shell("rg -n greet", MATCH),
            *shell("sed -n 1,9p src/app.py", "def greet():"),
            *patch("README.md", "apply_patch verification failed: no such lines"),
            *patch("src/app.py", "Exit code: 0\nOutput:\nSuccess."),
            self.said("assistant", "Done ✓"),
            self.item("event_msg", type="task_complete", error={"message": ERROR}),
        ]

    def entry(self, role, content, **fields):
        """A pi message."""
        return {
            "type": "message",
            "timestamp": self.tick(),
            "message": {"role": role, "content": content, **fields},
        }

    def pi(self):
        def call(name, arguments, result="ok", failed=False):
            id = f"call_{self.serial}"
            return [
                self.entry(
                    "assistant", [{"type": "toolCall", "id": id, "name": name, "arguments": arguments}]
                ),
                self.entry("toolResult", [{"type": "text", "text": result}], toolCallId=id, isError=failed),
            ]

        return [
            {"type": "session", "version": 3, "id": self.id, "timestamp": self.tick(), "cwd": self.root},
            self.entry("user", PROMPT),
            *call("grep", {"pattern": "greet", "path": "src"}, "app.py:1: def greet():"),
            *call("read", {"path": "src/app.py"}),
            *call("edit", {"path": "README.md"}, failed=True),
            *call("edit", {"path": "./src/app.py"}),
            self.entry("assistant", [{"type": "text", "text": "Done ✓"}]),
            self.entry("assistant", [], stopReason="error", errorMessage=ERROR),
        ]

    def opencode(self):
        def message(role, *parts, **info):
            self.tick()
            return {
                "info": {"role": role, "time": {"created": self.now.timestamp() * 1000}, **info},
                "parts": [*parts],
            }

        def tool(name, input, output="ok", status="completed"):
            state = {
                "status": status,
                "input": input,
                "output": output,
                "time": {"start": self.now.timestamp()},
            }
            return message("assistant", {"type": "tool", "tool": name, "callID": "REDACTED", "state": state})

        app = f"{self.root}/src/app.py"
        messages = [
            message(
                "user",
                {"type": "text", "text": f'"{PROMPT}"'},
                {"type": "text", "text": "x", "synthetic": True},
            ),
            tool("grep", {"pattern": "greet"}, f"Found 1 matches\n{app}:\n  Line 1: def greet():"),
            tool("read", {"filePath": app}),
            tool("edit", {"filePath": f"{self.root}/README.md"}, status="error"),
            tool("edit", {"filePath": app}),
            message("assistant", {"type": "text", "text": "Done ✓"}),
            message("assistant", error={"name": "APIError", "data": {"message": ERROR, "statusCode": 529}}),
        ]
        return {"info": {"id": self.id, "directory": self.root}, "messages": messages}

    def opencode_2(self):
        def message(kind, **fields):
            self.tick()
            return {"type": kind, "time": {"created": self.now.timestamp() * 1000}, **fields}

        def tool(name, input, output="ok", status="completed"):
            state = {"status": status, "input": input, "content": [{"type": "text", "text": output}]}
            return message(
                "assistant",
                content=[{"type": "tool", "id": f"call_{self.serial}", "name": name, "state": state}],
            )

        messages = [
            message("user", text=f'"{PROMPT}"'),
            message("synthetic", text="A map"),
            tool(
                "grep",
                {"pattern": "greet"},
                f"Found 1 matches\n{self.root}/src/app.py:\n  Line 1: def greet():",
            ),
            tool("read", {"path": "src/app.py"}),
            tool("edit", {"path": "README.md"}, status="error"),
            tool("edit", {"path": "src/app.py"}),
            message("assistant", content=[{"type": "text", "text": "Done ✓"}]),
            message("assistant", error={"type": "provider.internal", "message": ERROR, "status": 529}),
        ]
        return {"info": {"id": self.id, "location": {"directory": self.root}}, "messages": messages}

    def event(self, kind, **data):
        """A Copilot event."""
        return {"type": kind, "data": data, "timestamp": self.tick()}

    def copilot_call(self, name, arguments, output="ok", success=True):
        id, result = f"call_{self.serial}", {} if output is None else {"result": {"content": output}}
        return [
            self.event("assistant.message", content="", toolRequests=[{"toolCallId": id, "name": name}]),
            self.event("tool.execution_start", toolCallId=id, toolName=name, arguments=arguments),
            self.event("tool.execution_complete", toolCallId=id, success=success, **result),
        ]

    def copilot(self):
        return [
            self.event("session.start", sessionId=self.id, context={"cwd": self.root}),
            self.event("user.message", content=PROMPT, transformedContent=f"A map\n{PROMPT}"),
            *self.copilot_call("grep", {"pattern": "greet"}, "./src/app.py"),
            *self.copilot_call("view", {"path": f"{self.root}/src/app.py"}),
            *self.copilot_call("edit", {"path": f"{self.root}/README.md"}, success=False),
            *self.copilot_call("edit", {"path": f"{self.root}/src/app.py"}),
            self.event("assistant.message", content="Done ✓"),
            self.event("session.error", message=ERROR, statusCode=529),
        ]

    def gemini_lines(self):
        def message(kind, content, **fields):
            return {
                "timestamp": self.tick(),
                "id": f"m{self.serial}",
                "type": kind,
                "content": content,
                **fields,
            }

        def call(name, args, output="ok", status="success"):
            made = {"id": f"c{self.serial}", "name": name, "args": args, "status": "scheduled"}
            first = message("gemini", "", toolCalls=[made])
            result = [{"functionResponse": {"response": {"output": output}}}]
            return [
                first,
                first | {"toolCalls": [made | {"status": status, "result": result}]},
                message("user", result),
            ]

        return [
            {"sessionId": self.id, "projectHash": "0" * 64, "startTime": self.tick()},
            message("user", [{"text": "<session_context>\n...\n</session_context>"}]),
            {"$set": {"lastUpdated": self.tick()}},
            message("user", [{"text": f"<hook_context>A map</hook_context>\n\n{PROMPT}"}]),
            *call(
                "grep_search", {"pattern": "greet"}, "Found 1 match\n---\nFile: src/app.py\nL1: def greet():"
            ),
            *call("read_file", {"file_path": "src/app.py"}),
            *call("replace", {"file_path": "README.md"}, status="error"),
            *call("replace", {"file_path": f"{self.root}/src/app.py"}),
            message("gemini", "Done ✓"),
            message("error", f"[API Error: {ERROR}]"),
        ]

    def gemini_document(self):
        header, *records = self.gemini_lines()
        return header | {
            "messages": list({record["id"]: record for record in records if "id" in record}.values())
        }

    def neutral(self):
        header = {
            "type": "session",
            "format": "agent-hooks-session",
            "version": 1,
            "id": self.id,
            "cwd": self.root,
        }
        records = [
            header,
            {"type": "prompt", "text": PROMPT},
            {"type": "tool_call", "name": "find", "searches": [{"query": "greet", "files": ["src/app.py"]}]},
            {"type": "tool_call", "name": "open", "reads": ["src/app.py"]},
            {"type": "tool_call", "name": "change", "edits": ["README.md"], "failed": True},
            {"type": "tool_call", "name": "change", "edits": [f"{self.root}/src/app.py"]},
            {"type": "reply", "text": "Done ✓"},
            {"type": "model_error", "message": ERROR},
        ]
        return [record | {"time": self.tick()} for record in records]


@pytest.fixture
def logs(tmp_path):
    return Logs(tmp_path / "logs")


@pytest.fixture(
    params=[
        "claude_code",
        "codex",
        "pi",
        "opencode",
        "opencode_2",
        "copilot",
        "gemini_lines",
        "gemini_document",
        "neutral",
    ]
)
def story(request, logs):
    """The story in each format: a list of records, or one document."""
    return getattr(logs, request.param)()


@pytest.fixture
def project(repo):
    repo.commit(
        dict.fromkeys(["README.md", "src/app.py", "src/lib.py", "src/deep/core.py", "docs/README.md"], "x")
    )
    return repo


@pytest.fixture
def read(project, logs):
    """The one session in some records."""

    def read(content):
        (session,) = read_corpus(project.path, [logs.write(content)])
        return session

    return read
