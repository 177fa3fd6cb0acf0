"""Model files: a zip of `model.json` and `.npy` arrays. Never a pickle, because labs swap models."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_raam._version import __version__
from napari_raam.core.errors import RaamError
from napari_raam.core.types import Array
from napari_raam.io.atomic import atomic_write
from napari_raam.io.codec import check_version, decode, encode
from napari_raam.io.reading import PathLike, check_bytes, read_member, reading

if TYPE_CHECKING:
    from napari_raam.core.model import Model

FORMAT = "napari-raam model"
FORMAT_VERSION = 3
MAX_MODEL_BYTES = 1024 * 2**20
"""The most that a model file may unpack to."""

_MANIFEST = "model.json"
_MAX_MANIFEST_BYTES = 16 * 2**20
_BUILT_IN = Path(__file__).parents[1] / "models"


def built_in_models() -> tuple[str, ...]:
    """Return the names of the models that ship with the package."""
    return tuple(sorted(path.stem for path in _BUILT_IN.glob("*.raam")))


def model_path(source: PathLike) -> Path:
    """Return the file that a path or a built-in model's name stands for. "./hand" is a path."""
    if source in built_in_models():
        return _BUILT_IN / f"{source}.raam"
    if not Path(source).exists():
        names = ", ".join(built_in_models()) or "none"
        raise RaamError(f"{source}: no such model file (built-in models: {names})")
    return Path(source)


def save_model(model: "Model", path: PathLike, overwrite: bool = False) -> None:
    """Write a model file. The same model always gives the same bytes."""
    names: dict[bytes, str] = {}  # Equal arrays are stored once.

    def store(array: Array) -> str:
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, array, allow_pickle=False)
        return names.setdefault(buffer.getvalue(), f"arrays/{len(names)}.npy")

    tree = encode(model, store)
    members = {name: content for content, name in names.items()}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "product_version": __version__,
        "checksum": _checksum(tree, members),
        "model": tree,
    }
    members = {_MANIFEST: json.dumps(manifest, indent=1).encode()} | members
    if sum(map(len, members.values())) > MAX_MODEL_BYTES:
        raise RaamError(f"{path}: the model is above the limit of {MAX_MODEL_BYTES // 2**20:,} MB")
    with atomic_write(path, overwrite=overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(source: PathLike) -> "Model":
    """Read a model file, or a built-in model such as "hand"."""
    from napari_raam.core.model import Model

    with reading(model_path(source)) as path:
        tree, members = _unpack(path)
        return decode(tree, Model, lambda name: _array(members, name), "model")


def _unpack(path: Path) -> tuple[Any, dict[str, bytes]]:
    with path.open("rb") as file:
        start = file.read(9)
    if not start.startswith(b"PK"):
        pickle = start.startswith((b"\x80", b"ccopy_reg", b"(dp", b"}q"))
        raise RaamError(
            "is a Python pickle, which could run code and is never opened"
            if pickle
            else f"is not a {FORMAT} file"
        )
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), MAX_MODEL_BYTES)
        if _MANIFEST not in archive.namelist():
            raise RaamError(f"is not a {FORMAT} file")
        check_bytes(archive.getinfo(_MANIFEST).file_size, _MAX_MANIFEST_BYTES)
        manifest = json.loads(read_member(archive, _MANIFEST))
        check_version(manifest, FORMAT, FORMAT_VERSION)
        members = {
            name: read_member(archive, name) for name in set(archive.namelist()) if name.endswith(".npy")
        }
    if manifest["checksum"] != _checksum(manifest["model"], members):
        raise RaamError("is damaged: its content does not match its checksum")
    return manifest["model"], members


def _array(members: Mapping[str, bytes], name: Any) -> Array:
    if not isinstance(name, str) or name not in members:
        raise RaamError(f"is damaged: the array {repr(name)[:40]} is missing")
    array = np.lib.format.read_array(io.BytesIO(members[name]), allow_pickle=False)
    if array.dtype.kind not in "biufc":
        raise RaamError(f"is damaged: {name} does not hold numbers")
    return array


def _checksum(tree: Any, members: Mapping[str, bytes]) -> str:
    """Cover the parts together: a zip's own checks pass when one is edited, swapped or left out."""
    digest = hashlib.sha256(json.dumps(tree).encode())
    for name in sorted(members):
        digest.update(name.encode())
        digest.update(members[name])
    return digest.hexdigest()
