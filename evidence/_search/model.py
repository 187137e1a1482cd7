"""The embedding model: where it lives, how it is fetched, and how it is run."""

import functools
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from agent_hooks import InputError
from agent_hooks._base.caches import MODELS
from agent_hooks._base.dirs import private_dir
from agent_hooks._base.files import write_atomic
from evidence._values import sha256

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
# Pinned by content, since the ranking's weights and every cached vector belong to these very files.
_SHA256 = {
    _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    _WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


class DamagedModel(Exception):
    """The model's files are there, and cannot be loaded."""


def model_folder(cache_dir: Path) -> Path:
    return cache_dir / MODELS / MODEL.rpartition("/")[2]


def is_pulled(folder: Path) -> bool:
    return all(os.path.isfile(folder / name) for name in _SHA256)


def is_intact(folder: Path) -> bool:
    return is_pulled(folder) and all(
        sha256((folder / name).read_bytes()) == expected for name, expected in _SHA256.items()
    )


def pull(folder: Path, source: Path | None = None) -> None:
    """Put the model in `folder`, from the model hub or from a copy of its files in `source`."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, expected in _SHA256.items():
            file = source / name if source else _download(name, scratch)
            data = file.read_bytes()
            if sha256(data) != expected:
                raise InputError(f"{file if source else name} is not the expected file of {MODEL}")
            private_dir((folder / name).parent)
            write_atomic(folder / name, data)


def _download(name: str, scratch: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(MODEL, name, cache_dir=scratch))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and OSError
        cause = error.__cause__ or error
        raise InputError(f"cannot download {MODEL}: {cause}. Offline, use `--from DIR`") from None


class Embedder:
    """Turns text into unit vectors, on one thread."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this once, as it loads
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            self._session = onnxruntime.InferenceSession(
                str(folder / _WEIGHTS), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a common class below Exception
            raise DamagedModel(str(error)) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def embed(self, text: str, tokens: int) -> "NDArray[np.float32]":
        """The vector of the text's first `tokens` tokens.

        One text a call: an int8 model scales its activations by the whole batch, so a batched vector
        would depend on its neighbours, and an answer on what happened to be cached.
        """
        import numpy as np

        *ids, end = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        row = np.array([[*ids[: tokens - 1], end]], dtype=np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        vector: NDArray[np.float32] = mean / np.linalg.norm(mean)
        return vector


@functools.lru_cache(maxsize=1)
def load_embedder(folder: Path) -> Embedder:
    return Embedder(folder)
