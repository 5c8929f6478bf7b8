"""What is kept when poses are found again, and which files count as photos."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from capture_tools import QUICK, make_photos, make_video, names, pan, texture
from photo_files import heic
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

STORED = Path(__file__).parent / "stored" / "0.1.0"


@pytest.fixture
def photos(tmp_path):
    return make_photos(tmp_path / "photos", [f"{i:02}.jpg" for i in range(4)])


def add_photo(folder, name="new.jpg"):
    texture(48, 32, 4, seed=99).save(folder / name)


def plant(folder, listed):
    for name in listed:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return lambda: all((folder / name).read_text() == name for name in listed)


def key(folder):
    return json.loads((folder / "import.json").read_text())["key"]


def tagged(orientation=None, endian="<", make=None, focal=None, focal_35mm=None):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({tag: value for tag, value in [(0x112, orientation), (0x10F, make)] if value})
    exif[0x8769] = {tag: value for tag, value in [(0x920A, focal), (0xA405, focal_35mm)] if value}
    return exif


def lenses(tools):
    """The numbers of the photos that COLMAP was told share each camera."""
    found = []
    for call in tools.calls("feature_extractor"):
        numbers = [int(name[:6]) for name in call["list"]]
        if camera := call.get("ImageReader.existing_camera_id"):
            found[int(camera) - 1] += numbers
        else:
            found.append(numbers)
    return sorted(map(sorted, found))


def test_posing_again_keeps_the_earlier_poses_and_the_users_files(splat, tools, photos, tmp_path):
    poses, partial = tmp_path / "photos.poses", tmp_path / "photos.poses.partial"
    tools.train(photos, mode="crash", status=1)
    scratch = ["a.txt", "images/a.jpg", "models1/0/a.txt", "result/a", "outdated/run/splats.ply"]
    scratch_stays = plant(partial, scratch)
    tools.train(photos, "-o", "run")
    first, model = key(poses), (poses / "sparse/0/images.bin").read_bytes()
    stays = plant(poses, ["notes.txt", "runs/a/splats.ply", "sparse/0/a.txt", "sparse/mine/a"])
    for name in ("new.jpg", "newer.jpg"):
        add_photo(photos, name)
        tools.train(photos)
    assert stays()
    assert scratch_stays()
    left = {str(path.relative_to(partial)) for path in partial.rglob("*") if path.is_file()}
    assert left == {*scratch, "splat-import"}
    assert key(poses / "earlier/1") == first
    assert (poses / "earlier/1/sparse/0/images.bin").read_bytes() == model
    counts = [len(names(splat, poses / name)) for name in ("earlier/1", "earlier/2", ".")]
    assert counts == [4, 5, 6]

    (photos / "newer.jpg").unlink()
    assert f"kept in {poses}/earlier/2" in tools.train(photos), "one input never has two frames"


def test_a_videos_earlier_frames_move_with_their_poses(splat, tools, ffmpeg, tmp_path):
    video = make_video(ffmpeg, tmp_path / "a.mp4", pan(range(0, 40, 8)))
    poses = tmp_path / "a.mp4.poses"
    tools.train(video)
    frames = {path.name: path.read_bytes() for path in (poses / "images").iterdir()}
    stays = plant(poses, ["images/mine.jpg", "images/999999.jpg", "images/more/000000.jpg"])
    (poses / "masks").mkdir()
    Image.new("L", (96, 64), 255).save(poses / "masks/000001.png")
    video.unlink()
    tools.train(make_video(ffmpeg, video, pan(range(4, 36, 8))))
    assert stays()
    assert {p.name: p.read_bytes() for p in (poses / "earlier/1/images").iterdir()} == frames
    assert "1 of 5 photos have masks" in tools.train(poses / "earlier/1")
    assert len(names(splat, video)) == 4


def test_poses_of_the_first_release_become_earlier_ones(splat, tools, tmp_path):
    for name in ("photos", "photos.poses"):
        shutil.copytree(STORED / name, tmp_path / name, symlinks=True)
    before = splat.json("info", tmp_path / "photos")["views"]
    shutil.copy(tmp_path / "photos/00.jpg", tmp_path / "photos/09.jpg")
    tools.train("photos")
    assert splat.json("info", tmp_path / "photos.poses/earlier/1")["views"] == before


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ("signal=KILL", "photos.poses/colmap.log"),
        ("signal=KILL", "photos.poses.partial/points3D.bin"),
        ("error=ENOSPC", "photos.poses.partial/import.json"),
    ],
)
def test_a_failure_while_poses_are_replaced_loses_nothing(splat, tools, photos, fault, name):
    strace = shutil.which("strace")
    if not strace or subprocess.run([strace, "true"], capture_output=True).returncode:
        pytest.skip("strace is not on the PATH, or may not trace")
    tools.train(photos)
    add_photo(photos)
    words = [strace, "-o", "trace", "-P", tools.folder / name, "-e", f"inject=/^rename:{fault}"]
    command = [*words, *splat.command("train", photos, *QUICK, "--sfm", "colmap")]
    assert subprocess.run(command, capture_output=True, **tools.options()).returncode
    assert "5 of 5 photos were placed" in tools.train(photos)
    poses = tools.folder / "photos.poses"
    assert [len(names(splat, poses / name)) for name in ("earlier/1", ".")] == [4, 5]
    assert not list(tools.folder.glob("*.partial"))


def test_runs_and_renders_are_not_photos(splat, tools, run, tmp_path):
    folder = make_photos(tmp_path / "photos", [f"day/{i}.jpg" for i in range(3)])
    tools.train(folder, "-o", folder / "mine")
    shutil.copytree(STORED / "finished", folder / "old")
    make_photos(shutil.copytree(STORED / "interrupted", folder / "cut"), ["orbit/0.png"])
    shutil.copytree(STORED / "finished", folder, dirs_exist_ok=True)
    for place in (folder, folder / "day", folder / "images"):
        splat("render", run, "--orbit", "--frames", 3, "--size", "48x32", "-o", place)
    assert "3 of 3 photos were placed" in tools.train(folder)
    assert "Placed 3 of 3" in tools.train(folder / "images"), "renders alone are a capture"


def test_photos_saved_again_by_another_program_keep_their_lens(tools, tmp_path):
    camera = {"make": "DJI", "focal": IFDRational(361, 100), "focal_35mm": 20}
    ways = [
        {},
        {"endian": ">"},
        {"make": "DJI  \0\0"},
        {"focal": IFDRational(18, 5)},
        {"focal_35mm": None},
    ]
    ways += [
        {"orientation": 6},
        {"focal": IFDRational(72, 10), "focal_35mm": 40},
        {"make": "Canon"},
    ]
    folder = make_photos(tmp_path / "photos", [f"{i}.jpg" for i in range(len(ways) + 1)])
    for i, way in enumerate(ways):
        Image.open(folder / f"{i}.jpg").save(folder / f"{i}.jpg", exif=tagged(**camera | way))
    tools.train(folder)
    assert lenses(tools) == [[0, 1, 2, 3, 4, 5], [6], [7], [8]], "8 has no tags, and fits three"

    tools.log.unlink()
    for name in ("6.jpg", "7.jpg"):
        (folder / name).unlink()
    tools.train(folder)
    assert lenses(tools) == [list(range(7))]
    focal, *rest = map(
        float, tools.calls("feature_extractor")[0]["ImageReader.camera_params"].split(",")
    )
    assert (focal, rest) == (pytest.approx(20 * 48 / 36, rel=1e-3), [24, 16, 0])


def test_the_model_describes_the_photos_as_they_are_stored(tools, tmp_path):
    (tmp_path / "photos").mkdir()
    for i in range(3):
        texture(4000, 16, 8, i).save(tmp_path / f"photos/{i}.jpg", exif=tagged(6))
    tools.train("photos")
    model = tmp_path / "photos.poses/sparse/0"
    camera = struct.unpack_from("<QQ3d", (model / "cameras.bin").read_bytes(), 16)
    assert camera == (4000, 16, 4000, 2000, 8)
    keypoint = struct.unpack("<2dq", (model / "images.bin").read_bytes()[-24:])
    assert keypoint == (10, 10, 1), "the mock's (5, 5), in a picture of half the size"


@pytest.mark.parametrize(
    ("orientation", "turn"),
    [(2, "FLIP_LEFT_RIGHT"), (7, "TRANSVERSE")],
)
def test_mirrored_photos_are_put_right_with_their_masks(splat, tools, photos, orientation, turn):
    shown, mask = texture(48, 32, 8), Image.new("L", (48, 32), 255)
    mask.paste(0, (0, 0, 8, 4))
    shown.transpose(Image.Transpose[turn]).save(
        photos / "01.jpg", exif=tagged(orientation), quality=100, subsampling=0
    )
    tools.train(photos)
    assert lenses(tools) == [[0, 1, 2, 3]]

    # Masks may come later, and everything may move.
    (photos / "masks").mkdir()
    mask.transpose(Image.Transpose[turn]).save(photos / "masks/01.png")
    mask.save(photos / "02.jpg.png")
    (tools.folder / "far").mkdir()
    photos = photos.rename(tools.folder / "far/x")
    images = (tools.folder / "photos.poses").rename(tools.folder / "far/x.poses") / "images"
    assert "2 of 4 photos have masks" in tools.train(photos)
    assert np.abs(np.asarray(Image.open(images / "01.jpg")) - np.asarray(shown, float)).mean() < 2
    assert Image.open(images / "01.jpg.png").convert("L").tobytes() == mask.tobytes()
    assert (images / "00.jpg").samefile(photos / "00.jpg")

    add_photo(photos, "01.jpg")
    mask.save(photos / "masks/01.png")
    tools.train(photos)
    assert images.is_symlink()
    assert "2 of 4 photos have masks" in tools.train(images.parent / "earlier/1")


def test_heic_photos_get_copies_that_colmap_can_open(splat, tools, ffmpeg, photos):
    shown = np.asarray(texture(96, 64, 8))
    (photos / "04.HEIC").write_bytes(heic(ffmpeg, tools.folder, shown / 255))
    assert "warning" not in tools.train(photos)
    assert names(splat, photos)[-1] == "04.HEIC"
    copy = Image.open(tools.folder / "photos.poses/images/04.HEIC")
    assert np.abs(np.asarray(copy, float) - shown).mean() < 2


@pytest.mark.parametrize("name", ["masks_4", "_MASK", ".mask"])
def test_masks_work_in_any_folder_that_a_dataset_may_have(splat, tools, tmp_path, name):
    folder = make_photos(tmp_path / "photos", [f"day/{i}.jpg" for i in range(3)])
    (folder / name / "day").mkdir(parents=True)
    Image.new("L", (48, 32), 255).save(folder / name / "day/1.png")
    assert "1 of 3 photos have masks" in tools.train(folder)
    assert names(splat, folder) == [f"day/{i}.jpg" for i in range(3)]
    add_photo(folder, "day/new.jpg")
    assert "1 of 4 photos have masks" in tools.train(folder)
    assert "1 of 3 photos have masks" in tools.train("photos.poses/earlier/1")


def test_a_stray_picture_that_cannot_be_read_hides_no_photos(splat, tools, tmp_path):
    listed = [f"DCIM/100/{i}.jpg" for i in range(3)]
    folder = make_photos(tmp_path / "card", listed)
    plant(folder, ["logo.bmp", "DCIM/sky.exr", "images/a.dng"])
    messages = tools.train(folder)
    assert "3 pictures" in messages
    assert f"starting with {folder}/DCIM/sky.exr" in messages
    assert names(splat, folder) == listed


def test_a_run_is_known_by_its_first_file(splat, tools, run, tmp_path):
    listed = [f"day/{i}.jpg" for i in range(3)]
    folder = make_photos(tmp_path / "photos", [*listed, "a/0.png", "b/0.png", "c/0.png"])
    shutil.copy(run / "photos.json", folder / "a")
    job = {"version": 1, "exports": [], "config": "", "metrics": ""}
    (folder / "b/job.json").write_text(json.dumps(job, indent=2))
    plant(folder, ["c/config.toml", "c/unfinished.ply", "day/log.csv"])
    for name in ("photos.json", "job.json"):
        (folder / "day" / name).write_text(json.dumps({"version": 1, "data": []}, indent=2))
    tools.train(folder)
    assert names(splat, folder) == listed


def test_pngs_that_the_first_release_drew_are_not_photos(splat, tools, photos):
    shutil.copy(STORED / "finished/preview.png", photos / "0000.png")
    for level in (1, 6):
        texture(48, 32, 4).save(photos / f"000{level}.png", compress_level=level)
    tools.train(photos)
    assert [name for name in names(splat, photos) if "png" in name] == ["0001.png", "0006.png"]


def test_a_list_of_renames_never_moves_the_photos(splat, tools, photos):
    tools.train(photos)
    poses = tools.folder / "photos.poses"
    # As if killed before the last rename, after which the earlier poses were deleted.
    (tools.folder / "photos.poses.partial").mkdir()
    (poses / "import.json").rename(tools.folder / "photos.poses.partial/import.json")
    moves = ["images/00.jpg", "earlier/1/images/00.jpg", "/import.json", "import.json", ""]
    (poses / ".splat-moves").write_text("\0".join(moves))
    assert len(names(splat, photos)) == len(list(photos.iterdir())) == 4
