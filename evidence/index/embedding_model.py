"""The embedding model: where it lives, how it is fetched, and how it is run."""

import functools
import hashlib
import os
import tempfile
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from agent_hooks import InputError
from agent_hooks.base.caches import MODELS
from agent_hooks.base.files import write_atomic
from replay_corpus.base.folders import private_dir

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
NO_MODEL = (
    "No embedding model is pulled, so the search is lexical. `agent-hooks models pull` gets one (23 MB)."
)
DAMAGED_MODEL = (
    "The embedding model is damaged, so the search is lexical. Run `agent-hooks models pull` again."
)
NO_RUNTIME = (
    "onnxruntime is not installed, so the search is lexical. It does not exist for Intel Macs, macOS 13 or Alpine. "
    "Elsewhere, install the suite with its `embeddings` extra."
)
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
# Pinned by content, since the ranking's weights and every cached vector belong to these very files.
_SHA256 = {
    _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    _WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


class NoEmbedder(Exception):
    """The model cannot be run. The message is `NO_MODEL`, `DAMAGED_MODEL` or `NO_RUNTIME`."""


def model_folder(cache_dir: Path) -> Path:
    return cache_dir / MODELS / MODEL.rpartition("/")[2]


def is_pulled(folder: Path) -> bool:
    return all(os.path.isfile(folder / name) for name in _SHA256)


def is_intact(folder: Path) -> bool:
    return is_pulled(folder) and all(
        _sha256((folder / name).read_bytes()) == expected for name, expected in _SHA256.items()
    )


def has_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def why_lexical(folder: Path) -> str:
    """Why the model in `folder` cannot be used, or "" if it can. It checks the files without loading them."""
    if not has_runtime():
        return NO_RUNTIME
    if not is_pulled(folder):
        return NO_MODEL
    return "" if is_intact(folder) else DAMAGED_MODEL


def pull(folder: Path, source: Path | None = None) -> None:
    """Put the model in `folder`, from the model hub or from a copy of its files in `source`."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, expected in _SHA256.items():
            file = source / name if source else _download(name, scratch)
            data = file.read_bytes()
            if _sha256(data) != expected:
                raise InputError(f"{file if source else name} is not the expected file of {MODEL}")
            private_dir((folder / name).parent)
            write_atomic(folder / name, data)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _download(name: str, scratch: str) -> Path:
    # Read as the client loads. Its telemetry names the agent that started us, and Xet is a second client with its own.
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(MODEL, name, revision=REVISION, token=False, cache_dir=scratch))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and OSError
        cause = error.__cause__ or error
        raise InputError(f"cannot download {MODEL}: {cause}. Offline, use `--from DIR`") from None


class Embedder:
    """Turns text into unit vectors, on one thread."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this once, as it loads
        try:
            import onnxruntime
        except ImportError:  # also where it is installed and a system library that it needs is missing
            raise NoEmbedder(NO_RUNTIME) from None
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # Windows has a second channel, which ignores the variable
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            self._session = onnxruntime.InferenceSession(
                str(folder / _WEIGHTS), options, providers=["CPUExecutionProvider"]
            )
        except Exception:  # neither library has a common class below Exception
            raise NoEmbedder(DAMAGED_MODEL) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def tokens(self, text: str, limit: int) -> list[int]:
        """The model's input for the start of a text."""
        *ids, end = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        return [*ids[: limit - 1], end]

    def embed(self, tokens: list[int]) -> "NDArray[np.float32]":
        """The vector of one text's tokens.

        One text a call: an int8 model scales its activations by the whole batch, so a batched vector
        would depend on its neighbours, and an answer on what happened to be cached.
        """
        import numpy as np

        row = np.array([tokens], dtype=np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        vector: NDArray[np.float32] = mean / np.linalg.norm(mean)
        return vector


def load_embedder(folder: Path) -> Embedder:
    """Loaded once in a process. Raises `NoEmbedder`."""
    if not is_pulled(folder):
        raise NoEmbedder(why_lexical(folder))
    with _loading:
        return _shared_embedder(folder)


_loading = threading.Lock()
_shared_embedder = functools.lru_cache(maxsize=1)(Embedder)
