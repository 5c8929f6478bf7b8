"""The scores of `splat eval`. No test here reaches the network: `curl` is a stand-in."""

import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

SMALL = ["--device", "cpu", "--downscale", 10]


def psnr(a, b):
    return -10 * np.log10(np.mean((a.clip(0, 1) - b) ** 2))


def halves(path):
    """The photo and the render of a picture that `eval -o` wrote."""
    return np.split(np.asarray(Image.open(path).convert("RGB")) / 255, 2, axis=1)


@pytest.fixture(scope="module")
def metered(splat, colmap, tmp_path_factory):
    """A run on photos whose brightness follows their exposure times, in no order."""
    folder = tmp_path_factory.mktemp("metered")
    data = shutil.copytree(colmap, folder / "data")
    times = [5, 14, 6, 20, 9, 5, 17, 8, 20, 6, 12, 18, 5, 10, 19, 7]
    for path, time in zip(sorted(data.glob("images/*")), times, strict=True):
        exif = Image.Exif()
        exif[0x8769] = {0x829A: IFDRational(time, 1000), 0x829D: IFDRational(28, 10), 0x8827: 100}
        pixels = np.asarray(Image.open(path)) * (time / 20) ** 0.6
        Image.fromarray(pixels.round().astype(np.uint8)).save(path, exif=exif.tobytes())
    words = ["--device", "cpu", "--steps", 400, "--max-splats", 300, "--checkpoint", "--eval"]
    splat("train", data, "-o", folder / "run", *words, "--exposure")
    return folder / "run"


def test_corrected_and_worst_are_as_the_pictures_show(splat, metered, tmp_path):
    scores = splat.json("eval", metered, "-o", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["00.png", "08.png"]
    for view in scores["views"]:
        photo, render = halves(tmp_path / view["name"])
        given = Image.open(metered.parent / "data" / "images" / view["name"])
        assert np.array_equal(photo, np.asarray(given) / 255)
        centred = render - render.mean((0, 1))
        gain = (centred * photo).mean((0, 1)) / centred.var((0, 1))
        corrected = psnr(gain * centred + photo.mean((0, 1)), photo)
        assert view["psnr"] == pytest.approx(
            psnr(render, photo), abs=0.03
        )  # The render is rounded.
        assert view["psnr_corrected"] == pytest.approx(corrected, abs=0.03)
    worst = min(scores["views"], key=lambda view: view["psnr"])
    assert scores["worst"] == worst
    assert f"worst view is {worst['name']}, at {worst['psnr']:.2f}" in splat("eval", metered).stdout


def test_exif_predicts_the_gain_in_the_run_and_afterwards(splat, metered):
    metrics = json.loads((metered / "metrics.json").read_text())
    assert metrics["predictor"] == "exif" and metrics["psnr_predicted"] > metrics["psnr"] + 1
    scores = splat.json("eval", metered)
    for key in ("psnr", "psnr_predicted", "psnr_corrected"):
        assert scores[key] == pytest.approx(metrics[key], abs=1e-3)
    assert metrics["worst"]["name"] == scores["worst"]["name"]
    last = splat.json("eval", metered / "checkpoint.bin")  # Not averaged, as the model is.
    assert last["psnr_predicted"] == pytest.approx(metrics["psnr_predicted"], abs=0.3)


def test_without_a_response_predicted_is_plain_and_aligning_gains(splat, run, tmp_path):
    scores = splat.json("eval", run, *SMALL, "--align", "-o", tmp_path)
    assert (scores["psnr_predicted"], scores["predictor"]) == (scores["psnr"], "none")
    assert scores["aligned"]["psnr"] > scores["psnr"]
    photo, render = halves(tmp_path / "aligned" / "r_0.png")
    assert psnr(render, photo) == pytest.approx(scores["aligned"]["views"][0]["psnr"], abs=0.1)


def test_pictures_replace_no_photo(splat, metered, tmp_path):
    photos = metered.parent / "data" / "images"
    assert "would be replaced" in splat.error("eval", metered, "-o", photos)
    assert "must be a folder" in splat.error("eval", metered, "-o", tmp_path / "a.png")


@pytest.fixture
def weights(tmp_path):
    """Random ones in the published files' layouts. The tensors overlap, to keep the file small."""
    header, inputs = {}, 3
    widths = [64] * 2 + [128] * 2 + [256] * 3 + [512] * 6
    for number, outputs in zip(
        [0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28], widths, strict=True
    ):
        for part, shape in (("weight", [outputs, inputs, 3, 3]), ("bias", [outputs])):
            span = [0, 4 * int(np.prod(shape))]
            header[f"features.{number}.{part}"] = {
                "dtype": "F32",
                "shape": shape,
                "data_offsets": span,
            }
        inputs = outputs
    text = json.dumps(header).encode()
    values = np.random.default_rng(0).standard_normal(9 * 512 * 512, np.float32) / 30
    (tmp_path / "model.safetensors").write_bytes(
        struct.pack("<Q", len(text)) + text + values.tobytes()
    )
    arrays = (struct.pack(f"<Q{n}f", n, *[0.1] * n) for n in (512, 512, 128, 64, 256))
    (tmp_path / "vgg.pth").write_bytes(b"pickles" + b"".join(arrays))
    return tmp_path


def test_lpips_takes_a_folder_of_weights(splat, metered, weights):
    words = ["eval", metered, "--lpips", "--lpips-weights", weights]
    scores = splat.json(*words, "--downscale", 2)
    assert 0 < scores["lpips"] == pytest.approx(np.mean([v["lpips"] for v in scores["views"]]))
    assert sum("not the published file" in warning for warning in scores["warnings"]) == 2
    assert "at least 16x16" in splat.error(*words, "--downscale", 3)
    assert "no effect" in splat.error("eval", metered, "--lpips-weights", weights)
    os.truncate(weights / "model.safetensors", 5000)
    assert "model.safetensors: is cut short" in splat.error(*words, status=1)


@pytest.mark.parametrize(
    ("script", "cached", "said"),
    [
        ("echo no route >&2; exit 7", None, "cannot download"),
        ("echo other weights", None, "does not have the published SHA-256"),
        ("yes", None, "sent more than the published file"),
        ("exit 7", "vgg.pth", "is damaged; delete it"),
    ],
)
def test_lpips_uses_no_download_but_the_published(splat, metered, tmp_path, script, cached, said):
    (tmp_path / "curl").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "curl").chmod(0o755)
    cache = tmp_path / "splat" / "lpips"
    cache.mkdir(parents=True)
    if cached:
        (cache / cached).write_text("other weights")
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}
    assert said in splat.error("eval", metered, "--lpips", env=env, status=1)
    assert [path.name for path in cache.iterdir()] == ([cached] if cached else [])


def test_lpips_is_the_packages(splat, run, sample, tmp_path):
    if not (folder := os.environ.get("SPLAT_LPIPS_WEIGHTS")):
        pytest.skip("SPLAT_LPIPS_WEIGHTS does not name a folder of the 553 MB of published weights")
    lpips = pytest.importorskip("lpips")
    torch = pytest.importorskip("torch")
    tensors = pytest.importorskip("safetensors.numpy").load_file(Path(folder, "model.safetensors"))
    network = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    for name, value in network.net.named_parameters():  # Such as slice1.0.weight.
        value.data = torch.from_numpy(tensors["features." + name.split(".", 1)[1]])
    scores = splat.json("eval", run, "--downscale", 1, "--lpips", "--lpips-weights", folder)
    assert scores["warnings"] == []
    splat("render", run, "--data", sample, "--downscale", 1, "--format", "npy", "-o", tmp_path)
    photo = np.asarray(Image.open(sample / "val" / "r_0.png")) / 255
    pair = np.load(tmp_path / "r_0.npy").clip(0, 1), 1 + (photo[..., :3] - 1) * photo[..., 3:]
    theirs = network(
        *(torch.tensor(x).float().permute(2, 0, 1)[None] for x in pair), normalize=True
    )
    assert scores["views"][0]["lpips"] == pytest.approx(theirs.item(), abs=1e-5)
