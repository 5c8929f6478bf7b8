"""How the exported page presents a scene: framing, limits, background, poster and embedding."""

import io

import numpy as np
import pytest
from PIL import Image
from scenes import ball, looking, write_scene
from test_edits import listing
from test_viewer import until
from test_viewer_export import HEIGHT, WIDTH, opened, picture, psnr, render

POSE = "import('splat/stage.js').then(({ controls }) => controls.pose)"


def angles(page):
    """Degrees round from where the page began, and above the level."""
    pose, home = page.evaluate(POSE), page.evaluate(POSE.replace(".pose", ".home"))
    up, (a, b) = pose["up"], (np.subtract(p["eye"], p["centre"]) for p in (home, pose))
    round_by = np.arctan2(np.cross(a, b) @ up, np.cross(a, up) @ np.cross(b, up))
    return np.degrees([round_by, np.arcsin(b @ up / np.linalg.norm(b))])


def drag(page, x, y):
    page.mouse.move(WIDTH / 2, HEIGHT / 2)
    page.mouse.down()
    page.mouse.move(WIDTH / 2 + x, HEIGHT / 2 + y, steps=8)
    page.mouse.up()


@pytest.fixture(scope="module")
def front(splat, tmp_path_factory):
    """A run whose photos span 80° round a ball, from 10° and 30° above it."""
    folder = tmp_path_factory.mktemp("front")
    places = [np.radians([a, b]) for a in range(-40, 41, 10) for b in (10, 30)]
    eyes = [[np.cos(a) * np.cos(b), np.sin(a) * np.cos(b), np.sin(b)] for a, b in places]
    poses = [looking(4 * np.array(eye), [0, 0, 0]) for eye in eyes]
    splat(
        "train",
        write_scene(splat, folder / "data", poses, ball()),
        "-o",
        folder / "run",
        "--steps",
        50,
    )
    return folder / "run"


def test_it_keeps_to_the_angles_that_were_filmed(splat, front, tmp_path, open_page):
    splat("convert", front, tmp_path / "a.html")
    page = opened(open_page, tmp_path / "a.html")
    picture(page)
    drag(page, 150, 110)
    assert angles(page) == pytest.approx([-43, 33], abs=2)
    drag(page, -150, -110)
    assert angles(page) == pytest.approx([43, 7], abs=2)
    page.keyboard.press("f")
    for _ in range(3):
        drag(page, 0, 0)
        page.mouse.wheel(0, 3000)
    pose = page.evaluate(POSE)
    assert 8 < np.linalg.norm(np.subtract(pose["eye"], pose["centre"])) < 10.5


def test_it_spins_within_them_until_it_is_touched(splat, front, tmp_path, open_page):
    splat("convert", front, tmp_path / "a.html", "--spin")
    page = opened(open_page, tmp_path / "a.html")
    until(lambda: abs(angles(page)[0]) > 3)
    drag(page, 5, 0)
    left = angles(page)
    picture(page)
    assert angles(page) == pytest.approx(left)
    still = open_page((tmp_path / "a.html").as_uri(), WIDTH, HEIGHT, reduced_motion="reduce")
    picture(still)
    assert angles(still)[0] == pytest.approx(0, abs=1e-6)


def test_it_frames_what_is_left(splat, run, tmp_path, open_page):
    splat("convert", run, tmp_path / "a.html", "--sphere=-0.3,0.32,0.2,0.55", "--background", "0f0")
    seen = picture(opened(open_page, tmp_path / "a.html"))
    assert seen[0, 0].tolist() == [0, 1, 0]
    rows, columns = np.nonzero(abs(seen - [0, 1, 0]).sum(axis=2) > 1)
    assert [columns.mean() / WIDTH, rows.mean() / HEIGHT] == pytest.approx([0.5, 0.5], abs=0.07)
    assert 0.6 * HEIGHT < np.ptp(columns) < 1.1 * HEIGHT


def test_it_opens_on_the_chosen_view_and_its_poster_shows_that(splat, run, tmp_path, open_page):
    view = {"eye": [-2, 2, 1], "centre": [0.2, 0, 0], "up": [0, 0, 1], "zoom": 1.2}
    edits = listing(tmp_path, {"edit": "start", "view": view}, {"edit": "world"})
    splat("convert", run, tmp_path / "a.html", "--edits", edits)
    expected = render(splat, run, tmp_path, view)
    page = opened(open_page, tmp_path / "a.html")
    assert psnr(picture(page), expected) > 30
    assert not page.is_visible(".poster")

    text = (tmp_path / "a.html").read_text()
    loading = text[: text.index('<script id="splats"')] + "<style>.notice { display: none }</style>"
    (tmp_path / "loading.html").write_text(loading)
    shot = opened(open_page, tmp_path / "loading.html").screenshot()
    assert psnr(np.asarray(Image.open(io.BytesIO(shot)))[..., :3] / 255, expected) > 28


def test_a_title_stays_text(splat, run, tmp_path, open_page):
    title = "</script><b>Tasse é {scene} &amp;"
    splat("convert", run, tmp_path / "a.html", "--title", title)
    page = opened(open_page, tmp_path / "a.html")
    picture(page)
    assert page.title() == page.inner_text("h1") == title
    assert ".html" in splat.error("convert", run, tmp_path / "a.ply", "--title", "A")


def test_in_a_frame_it_shows_the_page_behind_and_leaves_it_the_wheel(
    splat, run, tmp_path, open_page
):
    splat("convert", run, tmp_path / "a.html", "--background", "none")
    (tmp_path / "shop.html").write_text(
        '<body style="margin: 0; height: 3000px; background: #00f">'
        f'<iframe src="a.html" width="{WIDTH}" height="{HEIGHT}" style="border: 0"></iframe>'
    )
    page = open_page((tmp_path / "shop.html").as_uri(), WIDTH, HEIGHT)
    inner = page.frames[1]
    inner.wait_for_selector("canvas[aria-busy=false]")
    seen = np.asarray(Image.open(io.BytesIO(page.screenshot())))[..., :3]
    assert seen[5, 5].tolist() == [0, 0, 255] and (seen[..., 0] > 100).mean() > 0.05

    before = inner.evaluate(POSE)
    page.mouse.move(WIDTH / 2, 60)
    page.mouse.wheel(0, 40)
    until(lambda: page.evaluate("scrollY") == 40)
    assert inner.evaluate(POSE) == before
    page.keyboard.down("Control")
    page.mouse.wheel(0, -20)
    until(lambda: inner.evaluate(POSE) != before)
    assert page.evaluate("scrollY") == 40
