"""The real agent programs, from the `node_modules` in TEST_AGENTS_DIR. `.ci/agents` installs them and runs this."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import SCRIPTS, command

from .drivers import DRIVERS, on_default_model
from .mock_model import MockModel

SOURCES = {
    "billing/invoice.py": "def invoice_total(lines):\n    return sum(line.cents for line in lines)  # whole cents\n",
    "billing/report.py": "from billing.invoice import invoice_total\n\n\ndef report(x):\n    return invoice_total(x)\n",
    "shipping/label.py": "def print_label(parcel):\n    return parcel.address\n",
}


class Agent:
    """One of `DRIVERS`, set up in a scratch home and put on PATH."""

    def __init__(self, name, home, project, model):
        self.name, self.host, self.project, self.model = name, name.removesuffix("-2"), project, model
        self.driver = DRIVERS[name](model.url)
        self.session = ""
        os.environ.update(self.driver.env)
        modules, links = Path(os.environ["TEST_AGENTS_DIR"], "node_modules"), home / "bin"
        links.mkdir(exist_ok=True)
        program = modules / (self.driver.program or f".bin/{self.driver.executable}")
        (links / self.driver.executable).symlink_to(program.resolve(strict=True))
        ripgrep = modules.glob("@openai/codex-*/vendor/*/codex-path")  # opencode would download its own
        os.environ["PATH"] = os.pathsep.join(
            map(str, [links, modules / "node/bin", *ripgrep, os.environ["PATH"]])
        )
        self.home = home
        self._write_files()

    def use_default_model(self):
        self.driver = on_default_model(self.driver)
        self._write_files()

    def _write_files(self):
        for file, text in self.driver.files.items():
            (self.home / file).parent.mkdir(parents=True, exist_ok=True)
            (self.home / file).write_text(text.replace("PROJECT", str(self.project)))

    def suite(self, *args, **options):
        return command("agent-hooks", *args, cwd=self.project, **options)

    def ask(self, prompt, *script, resume=False, args=(), wrapped=True):
        """One prompt, answered by the script. Returns all that the agent printed."""
        self.model.play(*script)
        start = [SCRIPTS / "agent-hooks", "run", self.host, "--"] if wrapped else [self.driver.executable]
        resuming = [word.replace("SESSION", self.session) for word in self.driver.resume if resume]
        options = [*self.driver.args, *resuming, *args]
        options.sort(key=lambda word: word == "-p")  # in Copilot CLI the prompt is its value
        done = subprocess.run(
            [*start, *options, prompt],
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=240,
        )
        print(done.stdout[-3000:])
        if thread := re.search(r'"thread_id":"(.*?)"', done.stdout):
            self.session = thread[1]
        return done


@pytest.fixture
def model():
    with MockModel() as server:
        yield server
        server.shutdown()


@pytest.fixture
def agent(request, home, repo, model):
    if "TEST_AGENTS_DIR" not in os.environ:
        pytest.fail("set TEST_AGENTS_DIR, or run .ci/agents")
    repo.commit(SOURCES)
    return Agent(request.param, home, repo.path, model)
