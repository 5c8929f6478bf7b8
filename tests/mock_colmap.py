"""Stands in for COLMAP. It logs each call to $MOCK_CALLS, and misbehaves as $MOCK_MODE says."""

import json
import os
import struct
import subprocess
import sys
import time
from pathlib import Path

MODE = os.environ.get("MOCK_MODE", "")
NEW = MODE == "new"
EXTRACTION = "FeatureExtraction" if NEW else "SiftExtraction"
MATCHING = "FeatureMatching" if NEW else "SiftMatching"
KNOWN = f"""database_path image_path image_list_path match_list_path match_type output_path
    ImageReader.single_camera ImageReader.camera_model ImageReader.camera_params
    ImageReader.existing_camera_id
    {EXTRACTION}.use_gpu {EXTRACTION}.num_threads {EXTRACTION}.max_image_size
    SiftExtraction.max_num_features SiftExtraction.first_octave
    {MATCHING}.use_gpu {MATCHING}.num_threads Mapper.num_threads Mapper.min_model_size
    Mapper.ba_global_{"frames" if NEW else "images"}_ratio Mapper.ba_global_points_ratio
    Mapper.ba_global_max_refinements Mapper.ba_global_function_tolerance
    Mapper.ba_local_function_tolerance {"Mapper." if NEW else ""}random_seed""".split()


def jpeg_size(path):
    data = path.read_bytes()
    height, width = struct.unpack_from(">HH", data, data.index(b"\xff\xc0\x00\x11") + 5)
    return width, height


def write_model(folder, pictures):
    folder.mkdir(exist_ok=True)
    cameras = images = struct.pack("<Q", len(pictures))
    for i, picture in enumerate(pictures, 1):
        width, height = jpeg_size(picture)
        cameras += struct.pack("<IiQQ3d", i, 0, width, height, width, width / 2, height / 2)
        images += struct.pack("<I7dI", i, 1, 0, 0, 0, i / 20, 0, 4, i) + picture.name.encode()
        images += b"\0" + struct.pack("<Q2dq", 1, 5, 5, 0)
    points = [struct.pack("<Q3d3Bd", i, i / 9, i % 3, i % 2, 99, 99, 99, 0) for i in range(9)]
    points[0] += struct.pack("<QII", 1, len(pictures), 0)
    points[1:] = [point + struct.pack("<Q", 0) for point in points[1:]]
    (folder / "cameras.bin").write_bytes(cameras)
    (folder / "images.bin").write_bytes(images)
    (folder / "points3D.bin").write_bytes(struct.pack("<Q", 9) + b"".join(points))


def place(output):
    pictures = sorted(Path("images").glob("[0-9]*.jpg"))
    if MODE == "hang":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        print("Registering image #1 (3)", flush=True)
        Path(os.environ["MOCK_CALLS"] + ".new").write_text(f"{os.getpid()} {child.pid}")
        os.rename(os.environ["MOCK_CALLS"] + ".new", os.environ["MOCK_CALLS"] + ".pids")
        time.sleep(100)
    if MODE == "crash":
        sys.exit("the solver gave up")
    if MODE == "none":
        sys.exit("ERROR: failed to create sparse model")
    if MODE == "parts" or (MODE == "second try" and output.name == "models1"):
        write_model(output / "0", pictures[:3])
        write_model(output / "1", pictures[3:])
    else:
        write_model(output / "0", pictures)


def main(command, *words):
    if words == ("-h",):
        print("".join(f"  --{name} arg\n" for name in KNOWN), file=sys.stderr if NEW else None)
        return
    options = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
    assert set(options) <= set(KNOWN)
    listed = options.get("image_list_path") or options.get("match_list_path")
    lines = Path(listed).read_text().splitlines() if listed else []
    with open(os.environ["MOCK_CALLS"], "a") as calls:
        print(json.dumps({"command": command, "list": lines, **options}), file=calls)
    if command == "mapper":
        place(Path(options["output_path"]))


main(*sys.argv[1:])
