"""The self-contained HTML file, opened from disk with no network."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

WIDTH, HEIGHT = 320, 240


def write_cloud(path, degree, antialiased=False, unit=1, shift=0):
    """Random splats with strong SH, many of them thinner than a pixel."""
    random = np.random.default_rng(0)
    count, rest = 1500, 3 * ((degree + 1) ** 2 - 1)
    columns = {
        "x y z": unit * random.normal(size=(count, 3)) + shift,
        "f_dc_0 f_dc_1 f_dc_2": random.uniform(-1.5, 1.5, (count, 3)),
        " ".join(f"f_rest_{k}" for k in range(rest)): random.uniform(-0.7, 0.7, (count, rest)),
        "opacity": random.normal(1, 2, (count, 1)),
        "scale_0 scale_1 scale_2": np.log(unit) + random.uniform(-6, -1.2, (count, 3)),
        "rot_0 rot_1 rot_2 rot_3": random.normal(size=(count, 4)),
    }
    return write_ply(path, columns, ["antialiased 1"] * antialiased)


def write_ply(path, columns, comments=()):
    rows = np.hstack(list(columns.values())).astype("<f4")
    header = ["ply", "format binary_little_endian 1.0", *(f"comment {text}" for text in comments)]
    header += [f"element vertex {len(rows)}"]
    header += [f"property float {name}" for name in " ".join(columns).split()] + ["end_header\n"]
    path.write_bytes("\n".join(header).encode() + rows.tobytes())
    return path


def opened(open_page, path):
    page = open_page(path.as_uri(), WIDTH, HEIGHT, offline=True)
    page.add_style_tag(content=".toolbar { display: none }")
    return page


def picture(page):
    page.evaluate(
        "new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))"
    )
    page.wait_for_selector("canvas[aria-busy=false]")
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")) / 255


def render(splat, model, folder, orbit, *options):
    """Our own picture from an upright camera."""
    eye, centre, up = (np.array(orbit[key], float) for key in ("eye", "centre", "up"))
    forward = (centre - eye) / np.linalg.norm(centre - eye)
    right = np.cross(forward, up) / np.linalg.norm(np.cross(forward, up))
    rotation = np.array([right, np.cross(forward, right), forward])
    matrix = np.block([[rotation, -rotation @ eye[:, None]], [np.array([0, 0, 0, 1])]])
    focal = orbit["zoom"] * HEIGHT
    camera = {"name": "a", "width": WIDTH, "height": HEIGHT, "world_to_camera": matrix.tolist()}
    camera |= {"fx": focal, "fy": focal, "cx": WIDTH / 2, "cy": HEIGHT / 2}
    (folder / "cameras.json").write_text(json.dumps([camera]))
    splat("render", model, "--cameras", folder / "cameras.json", "-o", folder, *options)
    return np.asarray(Image.open(folder / "a.png").convert("RGB")) / 255


def psnr(a, b):
    return -10 * np.log10(np.mean((a - b) ** 2))


def as_run(model, run, orbit):
    """Makes a model's folder a run with this orbit, which is where its page starts."""
    metrics = json.loads((run / "metrics.json").read_text())
    (model.parent / "metrics.json").write_text(json.dumps(metrics | {"orbit": orbit}))
    shutil.copy(run / "photos.json", model.parent)
    return model.parent


@pytest.mark.parametrize("options", [[], ["--upright", "cameras"]])
def test_a_runs_page_matches_our_render(splat, run, tmp_path, open_page, options):
    splat("convert", run, tmp_path / "scene.html", *options)
    page = opened(open_page, tmp_path / "scene.html")
    orbit = json.loads((run / "metrics.json").read_text())["orbit"]
    assert psnr(picture(page), render(splat, run, tmp_path, orbit)) > 30
    assert len(page.workers) == 1
    assert page.title() == "run"

    # A drag of half the shorter side is a quarter turn, which needs another order.
    page.mouse.move(50, 100)
    page.mouse.down()
    page.mouse.move(50 + HEIGHT / 2, 100)
    up, offset = np.array(orbit["up"]), np.subtract(orbit["eye"], orbit["centre"])
    orbit["eye"] = orbit["centre"] + (offset @ up) * up + np.cross(offset, up)
    assert psnr(picture(page), render(splat, run, tmp_path, orbit)) > 30


@pytest.mark.parametrize(
    ("degree", "antialiased", "unit", "shift"),
    [(0, False, 1, 0), (1, False, 0.01, 0), (2, True, 500, 1e5), (3, False, 1, 0)],
)
def test_any_model_is_drawn_as_we_draw_it(
    splat, run, tmp_path, open_page, degree, antialiased, unit, shift
):
    model = write_cloud(tmp_path / "splats.ply", degree, antialiased, unit, shift)
    eye = unit * np.array([3, -2, 4]) + shift
    orbit = {"eye": eye.tolist(), "centre": [shift] * 3, "up": [0, 0.6, 0.8], "zoom": 1}
    splat("convert", as_run(model, run, orbit), tmp_path / "a.html", "--background", "white")
    seen = picture(opened(open_page, tmp_path / "a.html"))
    assert psnr(seen, render(splat, model, tmp_path, orbit, "--background", "white")) > 35
    # The other mark would not pass.
    write_cloud(model, degree, not antialiased, unit, shift)
    assert psnr(seen, render(splat, model, tmp_path, orbit, "--background", "white")) < 35


def test_a_name_stays_text(splat, tmp_path, open_page):
    name = "<!--<script>alert(1) {spz} 'é\""
    splat("convert", write_cloud(tmp_path / f"{name}.ply", 0), tmp_path / "a.html")
    page = opened(open_page, tmp_path / "a.html")
    assert picture(page).std() > 0.05
    assert page.title() == name


def test_train_exports_a_page_from_its_orbit(splat, sample, tiny, tmp_path, open_page):
    splat("train", sample, "-o", tmp_path, *tiny, "--steps", 50, "--export", "html")
    orbit = json.loads((tmp_path / "metrics.json").read_text())["orbit"]
    seen = picture(opened(open_page, tmp_path / "splats.html"))
    assert psnr(seen, render(splat, tmp_path, tmp_path, orbit)) > 30


def test_wrong_usage(splat, run, tmp_path):
    page = tmp_path / "a.html"
    assert "no versions" in splat.error("convert", run, page, "--format-version", 2)
    assert "SPZ" in splat.error("convert", run, page, "--spz-axes", "rub")
    assert ".html" in splat.error("convert", run, tmp_path / "a.spz", "--background", "white")
    assert not list(tmp_path.iterdir())
