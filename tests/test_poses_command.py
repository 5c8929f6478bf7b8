"""`splat poses`, `--sfm`, and the page that shows the search."""

import contextlib
import os
import re

import pytest
from capture_tools import QUICK, make_photos, room, save_all, walk
from PIL import Image
from test_viewer import drag, drawn, redrawing, serving, settled, until

COLMAP = ["--sfm", "colmap"]


@pytest.fixture
def photos(tmp_path):
    return make_photos(tmp_path / "photos", [f"{i}.png" for i in range(5)])


def test_a_dataset_is_written_with_its_picture(splat, tools, photos, tmp_path):
    result = splat.json("poses", photos, "-o", "out", *COLMAP, **tools.options())
    assert (result["photos"], result["registered"], result["unregistered"]) == (5, 5, [])
    assert (result["sfm"], result["points"], result["reused"]) == ("colmap", 9, False)
    assert {"features", "matching", "placing"} <= {stage["name"] for stage in result["stages"]}
    assert sum(stage["seconds"] for stage in result["stages"]) < result["seconds"] + 0.01
    assert (tmp_path / "out/sparse/0/images.bin").exists()
    assert len(splat.json("info", tmp_path / "out")["views"]) == 5
    assert not (tmp_path / "photos.poses").exists()
    assert Image.open(tmp_path / result["picture"]).convert("L").getextrema()[1] > 100


def test_vulkan_leaves_the_work_to_the_cpu_and_says_so(splat, tmp_path):
    photos = save_all(tmp_path / "photos", room(walk(6)))
    result = splat.json("poses", photos, "--device", "vulkan", "--seed", 2, env={"PATH": ""})
    assert (result["sfm"], result["device"], result["registered"]) == ("splat", "cpu", 6)
    assert 0 < result["reprojection_error"] < 1
    said = splat("poses", photos, "-o", tmp_path / "out", "--device", "vulkan").stderr
    assert "Using the CPU" in said and "not through Vulkan" in said
    assert splat.json("poses", photos, "--seed", 2)["reused"]


def test_the_picture_is_never_taken_for_a_photo(splat, tools, photos):
    splat("poses", photos, "-o", "out", *COLMAP, **tools.options())
    (tools.folder / "out/poses.png").rename(photos / "5.png")
    assert splat.json("poses", photos, *COLMAP, **tools.options())["photos"] == 5


def test_poses_and_runs_of_any_seed_share_what_is_kept(splat, tools, photos, tmp_path):
    first = splat.json("poses", photos, *COLMAP, **tools.options())
    picture = tmp_path / "photos.poses/poses.png"
    assert first["picture"] == str(picture)
    for seed in (1, 2):
        splat("train", photos, *QUICK, "--seed", seed, **tools.options())
    before = picture.read_bytes()
    picture.unlink()
    again = splat.json("poses", photos, "--device", "cpu", **tools.options())
    assert again["reused"] and again["stages"] == first["stages"]
    assert picture.read_bytes() == before
    assert len(tools.calls("mapper")) == 1
    assert "give -o" in splat.error("poses", photos, "--seed", 1, **tools.options())


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("poses photos --sfm glomap", "--sfm must be splat or colmap"),
        ("poses photos --sfm colmap --device cuda", "device would have no effect"),
        ("poses photos --device reference", "device would have no effect"),
        ("poses photos --steps 5", "no option '--steps'"),
        ("train posed --sfm splat", "--sfm would have no effect: the dataset has poses"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(splat, photos, colmap, tmp_path, words, said):
    (tmp_path / "posed").symlink_to(colmap)
    assert said in splat.error(*words.split(), cwd=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"photos", "posed"}


def test_a_run_resumes_only_with_its_own_solver(splat, tools, photos):
    words = ["train", photos, "-o", "run", *QUICK]
    splat(*words, *COLMAP, "--stop-at", 1, status=1, **tools.options())
    said = splat.error(*words, "--resume", "--sfm", "splat", **tools.options())
    assert "the run keeps its poses" in said
    splat(*words, "--resume", *COLMAP, **tools.options())


@pytest.mark.parametrize("command", ["poses", "train"])
def test_a_card_that_cannot_be_used_is_an_error(splat, photos, tmp_path, command):
    said = splat.error(command, photos, "--device", "cuda:99", status=1, cwd=tmp_path)
    assert re.search("CUDA|NVIDIA|no device cuda:99", said)
    assert not (tmp_path / "photos.poses").exists()


@pytest.fixture
def held(splat, tools, photos, open_page):
    """Opens the page of a run whose COLMAP waits before mapping, until it is let go."""
    gate = tools.folder / "gate"
    os.mkfifo(gate)
    mock = (tools.bin / "colmap").rename(tools.bin / "mock")
    wait = f'[ "$1" != mapper ] || [ "$2" = -h ] || read -r _ <{gate}'
    (tools.bin / "colmap").write_text(f'#!/bin/sh\n{wait}\nexec {mock} "$@"\n')
    (tools.bin / "colmap").chmod(0o755)

    @contextlib.contextmanager
    def opened(*more):
        words = ["train", photos, "-o", "<b>run", *QUICK, *COLMAP, "--view", *more]
        with serving(splat, *words, **tools.options()) as served:
            page = open_page(served.url)
            until(lambda: page.inner_text("#state") == "Finding poses")
            yield served, page, lambda: gate.write_text("\n")
            page.close()

    return opened


def test_the_page_opens_before_the_poses_and_goes_on_into_training(held):
    with held() as (served, page, let_go):
        assert page.inner_text("h1") == "<b>run"
        assert page.inner_text("#search-text") and not page.is_visible("#download")
        served.ask_as_is("/poses", status=403)
        served.ask("/poses", status=403, Origin="http://example.com")
        served.ask("/pause", "POST", status=409)
        let_go()
        until(lambda: page.inner_text("#state") == "Finished")
        settled(page)
        assert page.inner_text("#photo-count") == "5" and not page.is_visible("#search")
        assert served.said.count("Watch at") == 1


def test_the_page_keeps_the_cameras_and_says_why_the_run_failed(held):
    with held("--set", "seeding.count=9") as (served, page, let_go):
        empty = drawn(page, "#sketch canvas")
        let_go()
        until(lambda: page.inner_text("#state") == "Stopped")
        assert served.process.wait() == 2
        assert "seeding.count would have no effect" in page.inner_text("#search-text")
        assert page.inner_text("#camera-count") == "5"
        until(lambda: drawn(page, "#sketch canvas") != empty)
        with redrawing(page, "#sketch canvas"):
            drag(page)


def test_the_page_hears_of_an_interrupt(held, tmp_path):
    with held() as (served, page, _):
        assert served.interrupt() == 1
        until(lambda: "the same command carries on" in page.inner_text("#search-text"))
        assert not (tmp_path / "<b>run").exists()
