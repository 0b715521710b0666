"""Sentence vectors: the user's own, or those of a model."""

import functools
import logging
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.core.cores import usable_cores
from streamclust.core.records import Snippet, SnippetValues, from_values
from streamclust.core.text.markup import plain
from streamclust.core.text.vectors import UNIT
from streamclust.errors import InputError, StreamclustError

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "STREAMCLUST_MODEL"
MAX_WIDTH = 4096
STORED = "<i2"
_FILES = "onnx/model_quantized.onnx", "tokenizer.json"
_TOKENS = 128
"""The model was trained on texts of up to this length."""
_LONGEST_TOKEN = 30
"""In characters, with any markup around it."""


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


class Encoder(ABC):
    """Each text goes through the model alone, since in a padded batch its vector would depend on the others."""

    _tokens: int
    """How many the model reads."""

    @abstractmethod
    def _vectors(self, texts: list[str]) -> Iterable[Any]: ...

    def embed(self, snippets: Sequence[SnippetValues]) -> list[Snippet]:
        """Give a vector to each snippet that has none."""
        given = [from_values(Snippet, values) for values in snippets]
        texts = [self._text(snippet) for snippet in given if not snippet.vector]
        vectors = map(packed, self._vectors(texts) if texts else ())
        return [snippet if snippet.vector else snippet._replace(vector=next(vectors)) for snippet in given]

    def _text(self, snippet: Snippet) -> str:
        start = f"{snippet.title} {snippet.text}"[: _LONGEST_TOKEN * self._tokens]
        return plain(start).encode(errors="replace").decode().strip()


class _OnnxEncoder(Encoder):
    """The default model, or one with the same files that is also pooled by the mean. It runs on all cores."""

    _tokens = _TOKENS

    def __init__(self, folder: str | None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            import tokenizers

            model, words = (str(Path(folder, name)) if folder else _downloaded(name) for name in _FILES)
        except ImportError as error:
            raise StreamclustError(
                f"Sentence vectors need {error.name}. In the checkout, run: pip install '.[semantic]'"
            ) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(model, options)
            tokenizer: Any = tokenizers.Tokenizer.from_file(words)
            if hasattr(tokenizer, "compile"):
                tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_TOKENS)
                tokenizer = tokenizer.compile()
            else:  # Before 1.0, which is what sentence-transformers installs.
                tokenizer.no_padding()
                tokenizer.enable_truncation(_TOKENS)
            self._tokenizer = tokenizer
        except Exception as error:  # onnxruntime's errors have no common class of their own.
            raise StreamclustError(f"The model cannot be loaded ({error}). {_by_hand()}") from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._threads = ThreadPoolExecutor(usable_cores())

    def _vector(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return states[0].mean(axis=0)

    def _vectors(self, texts: list[str]) -> Iterable[Any]:
        return self._threads.map(self._vector, texts) if len(texts) > 1 else map(self._vector, texts)


class _NamedEncoder(Encoder):
    """Any model of the sentence-transformers library, with its own pooling."""

    def __init__(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # Threads that spin are slow on a busy machine.
        # Without this, a model with weights in an older format is sent for conversion.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise StreamclustError(
                f"A named model needs {error.name}. In the checkout, run: pip install '.[models]'"
            ) from None
        load = functools.partial(SentenceTransformer, name, trust_remote_code=False)
        try:
            try:
                self._model = load(local_files_only=True)
            except OSError:
                if Path(name).is_absolute() or Path(name).exists():
                    raise
                logging.getLogger("streamclust").warning("Downloading %s. This happens once.", name)
                self._model = load()
        except Exception as error:  # Those of the hub, its HTTP client, torch and the model's own files.
            cause = str(error).strip().partition("\n")[0]
            raise StreamclustError(
                f"The model {name!r} cannot be loaded ({cause}). Give the Hugging Face name or the folder "
                "of a sentence-transformers model that needs no code of its own."
            ) from None
        stated = self._model.max_seq_length  # It may be None or infinite.
        self._tokens = min(stated or _TOKENS, MAX_SNIPPET_BYTES)
        self._lock = threading.Lock()  # Its tokenizer serves one thread at a time.

    def _vectors(self, texts: list[str]) -> Iterable[Any]:
        with self._lock:
            return list(self._model.encode(texts, batch_size=1, show_progress_bar=False))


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


_onnx_encoder, _named_encoder = functools.cache(_OnnxEncoder), functools.cache(_NamedEncoder)


def encoder(model: str | None = None) -> Encoder:
    """A model is loaded once for the process."""
    if model in (None, MODEL):
        return _onnx_encoder(None if model else os.environ.get(MODEL_VARIABLE))
    return _named_encoder(model)
