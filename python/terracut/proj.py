"""Finds PROJ for the extension, which loads it when a coordinate system is first read."""

from importlib.util import find_spec
from pathlib import Path

from terracut import _core


def use_pyproj() -> None:
    """Takes the library and the database that come with pyproj, if it is there. Otherwise the system's serve."""
    # Importing pyproj would slow the start of every command. Any module of it that links PROJ leads to the library.
    spec = find_spec("pyproj")
    if spec is None or spec.origin is None:
        return
    folder = Path(spec.origin).parent
    module = next(folder.glob("_crs.*so"), None)
    database = folder / "proj_dir" / "share" / "proj" / "proj.db"
    if module is not None:
        _core.use_proj_at(str(module), str(database) if database.exists() else "")
