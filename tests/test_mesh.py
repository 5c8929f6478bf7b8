"""splat mesh and train --surface, with trimesh as the judge of the files."""

import json
import re
import shutil

import numpy as np
import pytest
from block_runs import merged, planned, town  # noqa: F401
from PIL import Image
from test_viewer import drawn, serving, settled, until

trimesh = pytest.importorskip("trimesh", reason="./dev test installs trimesh")

SMALL = ["--device", "cpu", "--downscale", 2, "--max-splats", 4000, "--steps", 900]
PIXEL = 0.026  # Its width on the toys, at that size.
RED_BALL, RADIUS = np.array([-0.3, 0.32, 0.15]), 0.45
HALF_TURN = np.array([-1, -1, 1])


@pytest.fixture(scope="module")
def toys(splat, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "toys"
    splat("train", sample, "-o", path, *SMALL, "--surface")
    return path


@pytest.fixture
def make(splat, tmp_path):
    def mesh_of(model, *words, name="mesh.ply"):
        splat("mesh", model, "-o", tmp_path / name, "--device", "cpu", *words)
        return trimesh.load(tmp_path / name, force="mesh", process=False)

    return mesh_of


def on_red_ball(points):
    """Which points are of its upper half, and how far they are from its surface."""
    gaps = np.linalg.norm(points - RED_BALL, axis=1) - RADIUS
    chosen = (np.abs(gaps) < 0.15) & (points[:, 2] > RED_BALL[2]) & (points[:, 0] < 0.2)
    return chosen, np.abs(gaps[chosen])


def assert_sound(mesh):
    assert len(np.unique(mesh.edges, axis=0)) == len(mesh.edges)
    assert mesh.is_winding_consistent and mesh.referenced_vertices.all()


def test_the_mesh_has_the_toys_shape_and_colours(make, toys):
    mesh = make(toys)
    assert_sound(mesh)
    assert np.allclose(mesh.bounds[1], [1.2, 1.2, 0.6], atol=0.08)
    chosen, gaps = on_red_ball(mesh.vertices)
    assert chosen.sum() > 300 and gaps.mean() < PIXEL
    outward = ((mesh.vertices - RED_BALL) * mesh.vertex_normals).sum(1)
    assert (outward[chosen] > 0).mean() > 0.99
    red, green, blue, _ = np.median(mesh.visual.vertex_colors[chosen], axis=0)
    assert red > 150 and green < 90 and blue < 90


def test_surface_makes_a_smoother_mesh_and_a_plain_run_is_told_so(splat, make, sample, toys):
    plain = toys.parent / "plain"
    splat("train", sample, "-o", plain, *SMALL)

    def roughness(run):
        mesh = make(run)
        chosen, _ = on_red_ball(mesh.triangles_center)
        outward = trimesh.util.unitize(mesh.triangles_center[chosen] - RED_BALL)
        return 1 - (outward * mesh.face_normals[chosen]).sum(1).mean()

    assert roughness(toys) < 0.95 * roughness(plain)
    for run, is_told in (plain, True), (toys, False):
        assert ("--surface" in splat("mesh", run, "-o", run / "mesh.stl").stderr) == is_told


def test_a_run_with_surface_resumes_to_the_same_bytes(splat, sample, tiny, tmp_path):
    words = [*tiny, "--steps", 60, "--surface"]
    splat("train", sample, "-o", tmp_path / "a", *words)
    splat("train", sample, "-o", tmp_path / "b", *words, "--stop-at", 22, status=1)
    splat("train", sample, "-o", tmp_path / "b", "--resume")
    assert len({(tmp_path / name / "splats.ply").read_bytes() for name in "ab"}) == 1
    said = splat.error("train", sample, "-o", tmp_path / "c", "--set", "loss.normals=1")
    assert "surface is false" in said


def test_every_format_holds_the_same_mesh(make, toys, tmp_path):
    ply = make(toys)
    colours = ply.visual.vertex_colors[:, :3]
    obj = make(toys, name="mesh.OBJ")
    assert np.allclose(obj.triangles, ply.triangles, atol=1e-6)
    assert np.array_equal(obj.visual.vertex_colors[:, :3], colours)
    assert np.array_equal(make(toys, name="mesh.stl").triangles, ply.triangles)
    assert np.array_equal(make(toys, name="mesh.glb").triangles * HALF_TURN, ply.triangles)
    (glb,) = trimesh.load(tmp_path / "mesh.glb").geometry.values()
    light = glb.visual.vertex_attributes["color"][:, :3] / 65535
    encoded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    assert np.array_equal(np.rint(255 * encoded), colours)


@pytest.mark.parametrize(
    ("ending", "up"),
    [("glb", (0, 1, 0)), ("obj", (0, 1, 0)), ("stl", (0, 0, 1)), ("ply", (0, -1, 0))],
)
def test_in_the_world_frame_each_format_has_its_own_up(make, toys, ending, up):
    mesh = make(toys, "--distance", "0,0,0,1,0,0,0.25", name=f"mesh.{ending}")
    heights = mesh.triangles_center @ up
    table = mesh.face_normals @ up > 0.95
    assert mesh.area_faces[table].sum() > 2.5 / 16
    assert heights.max() - np.median(heights[table]) == pytest.approx(0.9 / 4, abs=0.02)


def test_faces_and_voxel_take_effect_and_threads_do_not(splat, make, toys, tmp_path):
    few = make(toys, "--faces", 600)
    assert 500 < len(few.faces) <= 600
    assert_sound(few)
    usual = splat.json("mesh", toys, "-o", tmp_path / "a.glb", "--device", "cpu")
    assert usual["voxel"] == pytest.approx(2 * PIXEL, rel=0.15)
    splat("mesh", toys, "-o", tmp_path / "b.glb", "--device", "cpu", "--threads", 1)
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
    fine = splat.json("mesh", toys, "-o", tmp_path / "a.glb", "--voxel", PIXEL)
    assert fine["voxel"] == pytest.approx(PIXEL) and fine["faces"] > 3 * usual["faces"]


@pytest.mark.parametrize(
    ("voxel", "memory", "cause"),
    [(1e-5, "auto", "finer"), (0.015, "6M", "would take"), (9, "auto", "large")],
)
def test_a_voxel_that_cannot_be_had_is_refused_with_one_that_can(
    splat, toys, tmp_path, voxel, memory, cause
):
    words = ["mesh", toys, "-o", tmp_path / "a.ply", "--device", "cpu", "--max-memory", memory]
    said = splat.error(*words, "--voxel", voxel)
    assert cause in said and not list(tmp_path.iterdir())
    named = re.search(r"; (\S+) ", said)[1]
    assert splat.json(*words, "--voxel", named)["voxel"] == pytest.approx(float(named))


def test_saved_edits_apply_unless_they_are_turned_off(splat, make, toys, tmp_path):
    run = shutil.copytree(toys, tmp_path / "run")
    crop = {"edit": "box", "centre": [-1, 0, 0], "size": [2, 4, 4]}
    (run / "edits.json").write_text(json.dumps({"version": 1, "edits": [crop]}))
    cropped = make(run)
    assert -0.1 < cropped.bounds[1, 0] < 0.3
    assert np.array_equal(make(toys, "--crop", "-2,-2,-2,0,2,2").triangles, cropped.triangles)
    assert np.array_equal(make(run, "--no-edits").triangles, make(toys).triangles)
    assert "no saved edits" in splat.error("mesh", toys, "-o", tmp_path / "a.ply", "--no-edits")


def test_masked_pixels_give_no_surface(make, sample, toys, tmp_path):
    data = shutil.copytree(sample, tmp_path / "data")
    (data / "masks" / "train").mkdir(parents=True)
    for photo in (data / "train").iterdir():
        red, green, _, _ = np.asarray(Image.open(photo), int).transpose(2, 0, 1)
        Image.fromarray(np.uint8(255 * (red < 1.9 * green + 1))).save(
            data / "masks/train" / photo.name
        )
    whole, masked = (
        on_red_ball(make(toys, *words).vertices)[0].sum() for words in ([], ["--data", data])
    )
    assert masked < whole / 4


def test_what_has_no_cameras_or_no_surface_gets_an_error_and_no_file(
    splat, make, sample, toys, tmp_path
):
    out = tmp_path / "out" / "a.glb"
    out.parent.mkdir()
    alone = shutil.copy(toys / "splats.ply", tmp_path / "alone.ply")
    assert "no cameras" in splat.error("mesh", alone, "-o", out, status=1)
    assert len(make(alone, "--data", sample).faces) > 5000
    splat("convert", toys, tmp_path / "far.ply", "--move", "0,0,50")
    said = splat.error("mesh", tmp_path / "far.ply", "--data", sample, "-o", out, status=1)
    assert "no surface" in said
    assert ".stl" in splat.error("mesh", toys, "-o", out.with_suffix(".fbx"))
    assert "cuda or cpu" in splat.error("mesh", toys, "-o", out, "--device", "vulkan")
    assert not list(out.parent.iterdir())
    assert "another name" in splat.error("mesh", toys, "-o", toys / "splats.ply")


def test_a_run_in_blocks_has_no_more_open_edges_than_its_model_meshed_whole(make, merged, tmp_path):  # noqa: F811
    def open_edges(mesh):
        return np.count_nonzero(np.unique(mesh.edges_sorted, axis=0, return_counts=True)[1] == 1)

    whole = shutil.copytree(merged, tmp_path / "whole", ignore=shutil.ignore_patterns("blocks"))
    apart, together = make(merged, "--voxel", 4), make(whole, "--voxel", 4)
    assert_sound(apart)
    assert not np.array_equal(apart.faces, together.faces)
    assert apart.area == pytest.approx(together.area, rel=0.05)
    assert open_edges(apart) < 1.1 * open_edges(together)
    assert 900 < len(make(merged, "--faces", 1000).faces) <= 1000


def test_the_viewer_shows_the_same_mesh_as_a_layer(splat, make, toys, open_page):
    with serving(splat, "view", toys, "--device", "cpu") as served:
        page = open_page(served.url, 700, 500)
        settled(page)
        colour = drawn(page)
        page.click("#layers [value=mesh]")
        count = until(lambda: re.search(r"([\d,]+) faces", page.inner_text("#rate")))[1]
        assert int(count.replace(",", "")) == len(make(toys).faces)
        assert drawn(page) != colour
        page.close()
