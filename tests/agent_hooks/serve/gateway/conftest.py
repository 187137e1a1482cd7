import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import SCRIPTS, install_plugin

from .upstream import Upstream

TOY = Path(__file__).parents[2] / "toy.py"
ON = "[toy-decide]\nenabled = true\nforce = true\n"
REAL_TRIAGE = ON.replace("toy-decide", "triage")


@contextmanager
def running_gateway(upstream, folder, *args):
    """The real command, as a process. Its standard error goes to `folder/stderr`."""
    command = [SCRIPTS / "agent-hooks", "gateway", "--upstream", upstream, *args]
    with (
        (folder / "stderr").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def _shared_gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    config = folder / "config/agent-hooks/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(ON)
    with pytest.MonkeyPatch.context() as patch, Upstream() as upstream:
        patch.setenv("PYTHONPATH", "")
        patch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
        patch.setenv("XDG_STATE_HOME", str(folder / "state"))
        install_plugin(patch, folder, TOY.read_text())
        with running_gateway(f"{upstream.url}/base/?fixed=1", folder) as url:
            yield SimpleNamespace(url=url, upstream=upstream, folder=folder, config=config)


@pytest.fixture
def gateway(_shared_gateway):
    """A gateway with the toy hook on, in front of `gateway.upstream`."""
    _shared_gateway.config.write_text(ON)
    _shared_gateway.upstream.reset()
    (_shared_gateway.folder / "toy.log").write_text("")
    return _shared_gateway
