"""Plain values, arrays and dataclasses of them as MessagePack. Nothing is pickled."""

import io
from typing import Any

import msgspec
import numpy as np


def pack(value: Any, sort: bool = False) -> bytes:
    """With ``sort``, for which a dict's keys must be text, its order does not matter."""
    return msgspec.msgpack.encode(
        value, enc_hook=_pack_array, order="deterministic" if sort else None
    )


def unpack[Value](content: bytes | memoryview, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(content, type=kind, ext_hook=_unpack_array, dec_hook=_keep)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"A {type(value).__name__} cannot be stored.")
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(value, order="C"), allow_pickle=False)
    return msgspec.msgpack.Ext(1, buffer.getvalue())


def _unpack_array(_code: int, content: memoryview) -> np.ndarray:
    return np.load(io.BytesIO(content), allow_pickle=False)


def _keep(_kind: type, value: Any) -> Any:
    return value
