"""Checks that includes point down the layers, and that a GPU's API stays in its own folders."""

import argparse
import os
import re
from collections.abc import Iterator
from pathlib import Path

# A folder includes only itself and the folders in rows below it.
ROWS = [
    ["cli", "python"],
    ["api"],
    ["viewer", "bench", "blocks"],
    ["run"],
    ["scene", "mesh"],
    ["train"],
    ["raster", "sfm"],
    ["data"],
    ["formats", "gpu"],
    ["config"],
    ["camera", "model"],
    ["math"],
    ["base"],
]
ROW_OF = {layer: row for row, layers in enumerate(ROWS) for layer in layers}
# The headers that only files in a folder of that name may include, directly or through others.
GPU_HEADERS = {
    "cuda": r"(cuda|cub/|thrust/|cooperative_groups|mma\.h|nvml\.h).*|.*\.cuh",
    "vulkan": r"(vulkan/vulkan|volk).*",
}
ENDINGS = {".h", ".cpp", ".cuh", ".cu", ".glsl", ".comp"}


def layer_of(file: Path) -> str:
    if file.parent == Path("include/splat") and file.stem in ("error", "jobs", "scores"):
        return "base"
    return {"include": "api", "python": "python"}.get(file.parts[0], file.parts[1])


def is_for_tests(file: Path) -> bool:
    return layer_of(file) == "testing" or bool(re.search("(^|_)test(_|$)", file.stem))


class Sources:
    def __init__(self, root: Path) -> None:
        self.includes: dict[Path, list[str]] = {
            file.relative_to(root): re.findall(
                r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(encoding="utf-8"), re.M
            )
            for top in ("src", "include", "python")
            for file in sorted((root / top).rglob("*"))
            if file.suffix in ENDINGS
        }

    def find(self, name: str, beside: Path) -> Path | None:
        """None for a library's header."""
        places = (
            Path(os.path.normpath(Path(at, name))) for at in (beside.parent, "src", "include")
        )
        return next((place for place in places if place in self.includes), None)

    def reaches(self, pattern: str, name: str, beside: Path, seen: set[Path]) -> bool:
        """Whether this include brings in a header that matches."""
        file = self.find(name, beside)
        if file is None or file.suffix == ".cuh":
            return re.fullmatch(pattern, name) is not None
        if file in seen:
            return False
        seen.add(file)
        return any(self.reaches(pattern, each, file, seen) for each in self.includes[file])

    def faults(self, file: Path) -> Iterator[str]:
        layer = layer_of(file)
        if layer not in ROW_OF:
            yield f"{layer} is in no row of tools/layers.py"
            return
        for name in self.includes[file]:
            other = layer_of(self.find(name, file) or file)
            if other != layer and ROW_OF.get(other, 0) <= ROW_OF[layer]:
                yield f"includes {name}, but {other} is not below {layer}"
            for api, pattern in GPU_HEADERS.items():
                if api not in file.parts and self.reaches(pattern, name, file, set()):
                    yield f"includes {name}, which only a folder named {api} may"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).parent.parent)
    sources = Sources(parser.parse_args().root)
    checked = [file for file in sources.includes if not is_for_tests(file)]
    if faults := [f"{file}: {fault}" for file in checked for fault in sources.faults(file)]:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
