"""add_licences.py FOLDER adds to an unpacked wheel the licence of all that it bundles. It refuses the GPL."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

DEPENDENCIES = Path(__file__).resolve().parents[1] / ".deps"
# These are compiled into the extension, so no file in the wheel names them.
COMPILED_IN = ("libstdc++6", "libcli11-dev", "libeigen3-dev", "libnanoflann-dev", "libproj-dev", "nlohmann-json3-dev")
WEIGHTS_NOTICE = (
    "The first layers of timm/mobilenetv3_large_100.ra_in1k, by Ross Wightman, with their normalisation folded in.\n"
)


def package_of(bundled: Path) -> str:
    """The system package that a library came from. auditwheel puts a hash in its name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.so)", "", bundled.name).split(".so")[0]
    for line in subprocess.check_output(["dpkg-query", "--search", f"*/{name}.so.*"], text=True).splitlines():
        if ": /usr/lib/" in line or ": /lib/" in line:
            return line.split(":")[0]
    raise SystemExit(f"No package holds {name}.")


def is_gpl(notice: str) -> bool:
    """Whether Debian's notice gives the GPL alone, with no choice and no exception, for the package as a whole."""
    licence = re.search(r"^Files: \*\n(?:.+\n)*?License: (.*)", notice, re.MULTILINE)
    return licence is not None and re.fullmatch(r"A?GPL[-\d.+]*", licence[1].strip()) is not None


def add_system_licence(package: str, out: Path) -> None:
    notice = (Path("/usr/share/doc") / package / "copyright").read_text(errors="replace")
    if is_gpl(notice):
        raise SystemExit(f"The wheel would bundle {package}, which is under the GPL.")
    (out / package).write_text(notice)
    for path in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice):
        if Path(path).is_file():
            shutil.copy(path, out)


def add_conda_licence(package: str, out: Path) -> None:
    record = json.loads(next((DEPENDENCIES / "conda" / "conda-meta").glob(f"{package}-*.json")).read_text())
    shutil.copytree(Path(record["extracted_package_dir"]) / "info" / "licenses", out / package, dirs_exist_ok=True)


def main(wheel: Path) -> None:
    out = next(wheel.glob("*.dist-info")) / "licenses" / "bundled"
    out.mkdir(parents=True)
    shutil.copy(DEPENDENCIES / "laszip" / "COPYING.txt", out / "LASzip")
    (out / "MobileNetV3-weights").write_text(WEIGHTS_NOTICE + Path("/usr/share/common-licenses/Apache-2.0").read_text())
    for package in COMPILED_IN:
        add_system_licence(package, out)
    for library in wheel.rglob("lib*.so*"):
        name = re.split(r"[-.]", library.name)[0]
        if any((DEPENDENCIES / "conda" / "conda-meta").glob(f"{name}-*.json")):
            add_conda_licence(name, out)
        else:
            add_system_licence(package_of(library), out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
