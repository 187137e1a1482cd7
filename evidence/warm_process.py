"""The process that indexes a repository, and embeds the chunks that questions are likeliest to need."""

import os
import sys
import threading

import numpy as np

from agent_hooks.base.faults import log_fault
from agent_hooks.base.process import collect_garbage_rarely
from agent_hooks.plugin import Runtime
from evidence.index.chunk_index import ChunkIndex, best_first
from evidence.index.scope import Scope, is_code
from evidence.loading import NO_TIME_LIMITS, load_index
from replay_corpus.base.deadline import NEVER

_LOWEST_PRIORITY = 19
# Search prefers the same kinds of chunk, and a longer one matches more questions.
_SOURCE, _CODE, _FUNCTION, _LOG_LENGTH = 1.5, 1.0, 1.0, 0.5


def main() -> None:
    """Takes a folder, and how many chunks to embed."""
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    if sys.platform != "win32":
        os.nice(_LOWEST_PRIORITY)
    collect_garbage_rarely()
    try:
        index = load_index(Runtime.open(sys.argv[1]), NO_TIME_LIMITS)
        if index.vectors and (count := int(sys.argv[2])):
            index.vectors.of_chunks(likeliest_chunks(index.scope, index.discovery.corpus, count), NEVER)
    except Exception as error:
        log_fault("warming evidence", error)
        sys.exit(1)


def likeliest_chunks(scope: Scope, corpus: ChunkIndex, count: int) -> list[int]:
    by_file = [_SOURCE * (scope.roles[path] == "source") + _CODE * is_code(path) for path in corpus.paths]
    rows = corpus.rows
    by_chunk = _FUNCTION * rows["is_function"] + _LOG_LENGTH * np.log1p(rows["terms"])
    numbers: list[int] = best_first(np.array(by_file)[corpus.file_of] + by_chunk, count).tolist()
    return numbers


def _exit_when_input_closes() -> None:
    os.read(0, 1)
    os._exit(1)
