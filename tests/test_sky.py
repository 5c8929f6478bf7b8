"""The dome of sky, from training to the files that carry its mark."""

import pytest
from test_viewer import serving, until

WORDS = ["--device", "cpu", "--steps", 20, "--max-splats", 4000, "--export", "spz"]


@pytest.fixture(scope="module")
def yard(splat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    splat("sample", folder / "data", "--scene", "outdoor", "--width", 96)
    metrics = splat.json("train", folder / "data", "-o", folder / "run", *WORDS)
    ground = splat.json("convert", folder / "run", folder / "ground.ply", "--drop-sky")["splats"]
    return folder, metrics, ground


def test_the_sky_is_a_twentieth_of_a_small_budget_and_goes_only_once(splat, yard):
    folder, metrics, ground = yard
    assert metrics["splats"] - ground == 200
    assert metrics["sky"]["radius"] > 100
    said = splat.error("convert", folder / "ground.ply", folder / "again.ply", "--drop-sky")
    assert "no marked sky" in said


@pytest.mark.parametrize("ending", ["ply", "compressed.ply", "spz", "sog", "glb"])
def test_a_turned_file_on_its_own_keeps_the_mark(splat, yard, tmp_path, ending):
    folder, _, ground = yard
    turned = tmp_path / f"turned.{ending}"
    splat("convert", folder / "run", turned, "--upright", "z", "--scale", 0.1, "--move", "300,0,0")
    assert splat.json("convert", turned, tmp_path / "a.ply", "--drop-sky")["splats"] == ground


def test_bounds_leave_out_the_sky(splat, yard):
    folder, _, _ = yard
    bounds = [splat.json("info", folder / name)["bounds"] for name in ("run", "ground.ply")]
    assert bounds[0] == bounds[1]


def test_an_export_of_training_keeps_the_mark(splat, yard, tmp_path):
    folder, _, ground = yard
    copy = tmp_path / "copy.spz"
    copy.write_bytes((folder / "run" / "splats.spz").read_bytes())
    assert splat.json("convert", copy, tmp_path / "a.ply", "--drop-sky")["splats"] == ground


def test_a_download_from_the_viewer_keeps_the_mark(splat, yard, tmp_path):
    folder, _, ground = yard
    live = ["train", folder / "data", "-o", tmp_path / "run", *WORDS, "--view"]
    for words in [["view", folder / "run"], ["view", folder / "run" / "splats.spz"], live]:
        with serving(splat, *words) as served:
            until(lambda: served.json()["state"] != "training")
            (tmp_path / "got.ply").write_bytes(served.ask("/download?format=ply").body)
        left = splat.json("convert", tmp_path / "got.ply", tmp_path / "a.ply", "--drop-sky")
        assert left["splats"] == ground
        (tmp_path / "a.ply").unlink()
