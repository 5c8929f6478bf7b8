"""Levels of detail, as the exported site and the viewer stream them."""

import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import site_bytes
from PIL import Image
from test_edits import listing
from test_viewer import serving, until
from test_viewer_export import (
    HEIGHT,
    WIDTH,
    as_run,
    picture,
    psnr,
    render,
    write_cloud,
    write_ply,
)

# Just enough for two levels.
COUNT = 131_200
# Of the four leaves that are kept, as WebGL on the CPU is slow.
FINEST, COARSEST = COUNT // 8, COUNT // 16
UP = [0, -1, 0]
FAR = {"eye": [0, -2000, -2000], "centre": [0, 0, 0], "up": UP, "zoom": 1}
WEST = {"eye": [-46, -3, -1], "centre": [-46, 0, 0], "up": UP, "zoom": 1}
EAST = {"eye": [46, -3, -1], "centre": [46, 0, 0], "up": UP, "zoom": 1}


def leaves_of(node):
    return [node] if "lods" in node else [leaf for n in node["children"] for leaf in leaves_of(n)]


@pytest.fixture(scope="module")
def street(splat, tmp_path_factory):
    """A site of the ends of a long strip of speckled ground, which opens from far away."""
    folder = tmp_path_factory.mktemp("street")
    random = np.random.default_rng(0)
    columns = {
        "x y z": random.uniform(-1, 1, (COUNT, 3)) * [50, 0.02, 5],
        "f_dc_0 f_dc_1 f_dc_2": random.uniform(-1.5, 1.5, (COUNT, 3)),
        "opacity": np.full((COUNT, 1), 2),
        "scale_0 scale_1 scale_2": np.full((COUNT, 3), np.log(0.04)),
        "rot_0 rot_1 rot_2 rot_3": np.tile([1, 0, 0, 0], (COUNT, 1)),
    }
    model = write_ply(folder / "splats.ply", columns)
    start = listing(folder, {"edit": "start", "view": FAR})
    splat("convert", model, folder / "site" / "index.html", "--stream", "--edits", start)
    path = folder / "site" / "index.lod" / "lod-meta.json"
    index = json.loads(path.read_text())
    leaves = sorted(leaves_of(index["tree"]), key=lambda leaf: leaf["bound"]["min"][0])
    index["tree"]["children"] = leaves[:2] + leaves[-2:]
    path.write_text(json.dumps(index))
    return folder / "site"


@pytest.fixture(scope="module")
def truth(splat, street):
    """The finest level from each end."""
    index = street / "index.lod" / "lod-meta.json"
    return [render(splat, index, street.parent, pose) for pose in (WEST, EAST)]


@pytest.fixture
def visit(browser):
    context = browser.new_context(viewport={"width": WIDTH, "height": HEIGHT})

    def opened(url, script=""):
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.add_init_script(site_bytes.WATCHER + script)
        page.goto(url)
        page.add_style_tag(content=".toolbar, .notice { display: none }")
        return page

    yield opened
    context.close()


def seen_from(page, pose):
    page.evaluate(
        "pose => import('splat/stage.js').then(({ controls }) => controls.go(pose))", pose
    )
    return picture(page)


def without_finest(street, folder):
    shutil.copytree(street, folder, ignore=shutil.ignore_patterns("0_*"))
    return folder


def test_a_site_refines_what_is_near_within_its_budget(street, truth, visit):
    budget = 13_000
    with site_bytes.serving(street) as site:
        site.go.set()
        page = visit(f"{site.url}?budget={budget}")
        picture(page)
        assert page.evaluate("drawn.at(-1)") == COARSEST
        assert not any("/0_" in path for path, _ in site.sent)
        assert psnr(seen_from(page, WEST), truth[0]) > 45
        assert psnr(seen_from(page, EAST), truth[1]) > 45
    assert len(page.workers) == 2
    drawn = page.evaluate("drawn")
    assert min(drawn) == COARSEST and max(drawn) == (COARSEST + FINEST) / 2 < budget


def test_a_failed_fetch_leaves_the_coarser_level_and_is_tried_again(street, truth, visit, tmp_path):
    with site_bytes.serving(without_finest(street, tmp_path / "site")) as site:
        site.go.set()
        page = visit(site.url)
        coarse = seen_from(page, WEST)
        assert 15 < psnr(coarse, truth[0]) < 30
        assert re.search(r"0_\d/meta.json: .* 404. Trying again", page.text_content(".notice"))
        shutil.copytree(street, tmp_path / "site", dirs_exist_ok=True)
        until(lambda: page.text_content(".notice") == "")
        assert psnr(picture(page), truth[0]) > 45
    page.goto((street / "index.html").as_uri())
    until(lambda: "needs a web server" in page.text_content(".notice"))


def test_the_first_picture_needs_only_the_coarsest_level(browser, street, tmp_path):
    folder = without_finest(street, tmp_path / "site")
    command = [sys.executable, site_bytes.__file__, folder, "--size", "160x120"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    assert f"{size:,} bytes" in said and f"{COARSEST:,} splats" in said
    assert np.asarray(Image.open(tmp_path / "first.png").convert("RGB"))[50:65].max() > 0


@pytest.mark.parametrize(
    ("degree", "antialiased", "script"),
    [(3, False, ""), (1, True, "delete window.OffscreenCanvas")],
)
def test_a_site_decodes_its_chunks_exactly(
    splat, run, tmp_path, visit, degree, antialiased, script
):
    model = write_cloud(tmp_path / "splats.ply", degree, antialiased)
    sky = b"comment skyx 0\ncomment skyy 0\ncomment skyz 0\ncomment skyradius 2\n"
    model.write_bytes(model.read_bytes().replace(b"element", sky + b"element", 1))
    orbit = {"eye": [3, -2, 4], "centre": [0, 0, 0], "up": [0, 0.6, 0.8], "zoom": 1}
    path = tmp_path / "site" / "a #é.html"
    splat("convert", as_run(model, run, orbit), path, "--stream", "--title", "<Town>")
    index = path.with_suffix(".lod") / "lod-meta.json"
    assert "environment" in json.loads(index.read_text())
    with site_bytes.serving(path.parent) as site:
        site.go.set()
        page = visit(site.url + "a%20%23é.html", script)
        assert page.inner_text("h1") == "<Town>"
        page.add_style_tag(content="h1 { display: none }")
        assert psnr(picture(page), render(splat, index, tmp_path, orbit)) > 45


def test_wrong_usage(splat, street, tmp_path):
    index = street / "index.lod" / "lod-meta.json"
    assert ".html" in splat.error("convert", index, tmp_path / "a.sog", "--stream")
    assert "lod-meta.json" in splat.error("convert", index, street / "index.html", "--stream")


def query(pose):
    words = [f"{key}={','.join(map(str, np.ravel(value)))}" for key, value in pose.items()]
    return "&".join([*words, f"width={WIDTH}&height={HEIGHT}&layer=colour"])


def facts_from(served, pose):
    return served.picture(f"/frame?{query(pose)}")[1]


def screenshot(served, pose):
    reply = served.ask(f"/frame?{query(pose)}&format=png")
    return np.asarray(Image.open(io.BytesIO(reply.body)).convert("RGB")) / 255


def viewing(splat, model, memory):
    return serving(splat, "view", model, "--device", "cpu", "--max-memory", memory)


def test_the_viewer_reads_chunks_as_the_camera_moves(splat, street, truth, tmp_path, open_page):
    folder = without_finest(street, tmp_path / "site")
    with viewing(splat, folder / "index.lod" / "lod-meta.json", "58M") as served:
        budget = int(re.search(r"streamed from disk, so up to (\d+)", served.said)[1])
        assert budget < FINEST
        failed = until(lambda: (facts := facts_from(served, WEST))["warnings"] and facts)
        assert "0_" in failed["warnings"][0] and failed["splats"] == COARSEST
        shutil.copytree(street, folder, dirs_exist_ok=True)
        for pose, wanted in (EAST, truth[1]), (WEST, truth[0]):
            until(lambda pose=pose: not facts_from(served, pose)["isRefining"])
            assert COARSEST < facts_from(served, pose)["splats"] <= budget
            assert np.abs(screenshot(served, pose) - wanted).mean() < 0.002
        point = served.json(f"/point?{query(WEST)}&pixel={WIDTH / 2},{HEIGHT / 2}")
        assert point == pytest.approx(WEST["centre"], abs=0.1)
        served.ask("/download?format=ply", status=409)
        served.ask("/edits/undo", "POST", status=409)

        page = open_page(served.url, 600, 300)
        until(lambda: re.fullmatch(r"[\d,]+", page.text_content("#shown")))
        assert "Editing and Download" in page.inner_text("#levels")
        assert not page.is_visible("#editing") and not page.is_visible("#download")
        page.close()
        assert served.interrupt() == 0


def test_the_viewer_makes_levels_of_a_model_that_the_device_cannot_hold(splat, street, tmp_path):
    model = shutil.copy(street.parent / "splats.ply", tmp_path / "street.ply")
    hole = {"edit": "sphere", "centre": [-46, 0, 0], "radius": 1, "invert": True}
    listed = listing(tmp_path, hole).rename(tmp_path / "street.ply.edits.json")
    splat("convert", model, tmp_path / "edited.ply", "--edits", listed)
    with viewing(splat, model, "100M") as served:
        budget = int(re.search(r"more than the device holds, so up to (\d+)", served.said)[1])
        wanted = render(splat, tmp_path / "edited.ply", tmp_path, WEST)
        assert np.abs(screenshot(served, WEST) - wanted).mean() < 0.002
        assert facts_from(served, WEST)["splats"] <= budget < COUNT / 2
