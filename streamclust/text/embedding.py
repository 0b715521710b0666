"""Sentence vectors: the user's own, or those of a small model."""

import functools
import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from streamclust.errors import InputError, StreamclustError
from streamclust.records import Snippet
from streamclust.text.markup import plain
from streamclust.text.vectors import UNIT

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "STREAMCLUST_MODEL"
MAX_WIDTH = 4096
STORED = "<i2"
_FILES = "onnx/model_quantized.onnx", "tokenizer.json"
_TOKENS = 128
"""The model was trained on texts of up to this length."""


def _is_packed(data: bytes) -> bool:
    """Other bytes, such as those of an array of floats, would be misread."""
    width, odd = divmod(len(data), 2)
    if odd or not 2 <= width <= MAX_WIDTH:
        return False
    return bool(np.linalg.norm(np.frombuffer(data, STORED)) <= UNIT + width**0.5)


def packed(vector: Any) -> bytes:
    """A vector's direction, as `Snippet.vector` holds it."""
    if isinstance(vector, bytes) and _is_packed(vector):
        return vector
    try:
        values = np.asarray(vector, float)
    except (TypeError, ValueError, OverflowError):
        values = np.zeros(0)
    if values.ndim != 1 or not 2 <= len(values) <= MAX_WIDTH or not np.isfinite(values).all():
        raise InputError(
            f"The vector is not a flat list of 2 to {MAX_WIDTH} finite numbers. Check the embedding."
        )
    values = values / (np.abs(values).max() or 1)
    return (values * UNIT / (np.linalg.norm(values) or 1)).round().astype(STORED).tobytes()


class Encoder:
    """Each text goes through the model alone, since in a padded batch its vector would depend on the others."""

    def __init__(self, folder: str | None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            model, words = (str(Path(folder, name)) if folder else _downloaded(name) for name in _FILES)
        except ImportError as error:
            raise StreamclustError(
                f"Sentence vectors need {error.name}. In the checkout, run: pip install '.[semantic]'"
            ) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(model, options)
            tokenizer = Tokenizer.from_file(words)
            tokenizer.padding, tokenizer.truncation = None, Truncation(_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # onnxruntime's errors have no common class of their own.
            raise StreamclustError(f"The model cannot be loaded ({error}). {_by_hand()}") from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._threads = ThreadPoolExecutor(os.cpu_count())

    def _embed(self, snippet: Snippet) -> Snippet:
        if snippet.vector:
            return snippet
        text = plain(f"{snippet.title} {snippet.text}"[: 30 * _TOKENS]).encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return snippet._replace(vector=packed(states[0].mean(axis=0)))

    def embed(self, snippets: Sequence[Snippet]) -> list[Snippet]:
        """Give a vector to each snippet that has none, on all cores."""
        several = sum(not snippet.vector for snippet in snippets) > 1
        return list(self._threads.map(self._embed, snippets) if several else map(self._embed, snippets))


def _by_hand() -> str:
    return f"Put {' and '.join(_FILES)} from {MODEL} into a folder, and set {MODEL_VARIABLE} to it."


def _downloaded(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(MODEL, name), str):
        return path
    logging.getLogger("streamclust").warning("Downloading %s of %s. This happens once.", name, MODEL)
    try:
        return str(hf_hub_download(MODEL, name))
    except Exception as error:  # Those of the hub, of its HTTP client and of the disk.
        cause = str(error).partition("\n")[0]
        raise StreamclustError(f"The model cannot be downloaded ({cause}). {_by_hand()}") from None


_encoder = functools.cache(Encoder)


def encoder() -> Encoder:
    return _encoder(os.environ.get(MODEL_VARIABLE))
