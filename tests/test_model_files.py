"""Other programs' model files, and models at the limits of a format."""

import gzip
import json
import shutil
import struct

import numpy as np
import pytest
from PIL import Image
from test_convert import back_by, picture, rows_of

SH_DC = 0.28209479
SCALES = ["scale_0", "scale_1", "scale_2"]


def columns_of(path):
    rows = rows_of(path)
    return {name: rows[name].copy() for name in rows.dtype.names}


def write_ply(path, columns, *comments):
    types = {"u1": "uchar", "u2": "ushort", "f4": "float", "f8": "double"}
    rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
    lines = ["ply", "format binary_little_endian 1.0", *(f"comment {text}" for text in comments)]
    lines.append(f"element vertex {len(rows)}")
    lines += [f"property {types[value.dtype.str[1:]]} {name}" for name, value in columns.items()]
    path.write_bytes("\n".join([*lines, "end_header\n"]).encode() + rows.tobytes())
    return path


def without(columns, *starts):
    return {name: value for name, value in columns.items() if not name.startswith(starts)}


def scaled(columns, factor):
    moved = {axis: columns[axis] * np.float32(factor) for axis in "xyz"}
    return columns | moved | {name: columns[name] + np.float32(np.log(factor)) for name in SCALES}


def assert_same(got, wanted, atol=0):
    assert list(got) == list(wanted)
    for name in wanted:
        np.testing.assert_allclose(got[name], wanted[name], rtol=0, atol=atol, err_msg=name)


@pytest.fixture
def model(run):
    return columns_of(run / "splats.ply")


@pytest.fixture
def read(splat, tmp_path):
    """The values that splat finds in a file, which must give no warning."""

    def values(path):
        assert splat("convert", path, tmp_path / "read.ply").stderr == ""
        return columns_of(tmp_path / "read.ply")

    return values


@pytest.fixture
def loose_sog(splat, run):
    def unpack(folder, *options):
        folder.mkdir(parents=True)
        splat("convert", run, folder / "a.sog", *options)
        shutil.unpack_archive(folder / "a.sog", folder, "zip")
        return folder / "meta.json", json.loads((folder / "meta.json").read_text())

    return unpack


@pytest.mark.parametrize("third", ["absent", "marked", "infinite"])
def test_2d_gaussians_are_flat_splats(model, read, tmp_path, third):
    path = tmp_path / "a.ply"
    if third == "absent":
        write_ply(path, without(model, "scale_2"))
    elif third == "marked":
        write_ply(path, model, "SplatRenderMode: 2dgs")
    else:
        write_ply(path, model | {"scale_2": np.full_like(model["x"], -np.inf)})
    got = read(path)
    assert_same(without(got, "scale_2"), without(model, "scale_2"))
    assert np.all(got["scale_2"] < np.minimum(got["scale_0"], got["scale_1"]) - 7)


def test_one_scale_is_a_sphere_and_opacity_may_be_linear(model, read, tmp_path):
    stored = without(model, "scale_1", "scale_2", "opacity")
    stored["opacity_linear"] = np.full_like(model["x"], 0.75)
    wanted = model | dict.fromkeys(SCALES, model["scale_0"]) | {"opacity": np.log(3)}
    assert_same(read(write_ply(tmp_path / "a.ply", stored)), wanted, atol=1e-6)


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f4", 255)])
def test_plain_colours_stand_in_for_sh(model, read, tmp_path, kind, white):
    stored, wanted = without(model, "f_"), without(model, "f_rest")
    for index, name in enumerate(["red", "green", "blue"]):
        colour = np.round(255 * np.clip(0.5 + SH_DC * model[f"f_dc_{index}"], 0, 1)) / 255
        stored[name] = np.round(white * colour.astype(float), 3).astype(kind)
        wanted[f"f_dc_{index}"] = (colour - 0.5) / SH_DC
    assert_same(read(write_ply(tmp_path / "a.ply", stored)), wanted, atol=2e-3)


def test_doubles_in_the_millions_keep_their_detail(model, read, tmp_path):
    origin = {"x": 500_000, "y": 4_650_000, "z": 30}
    far = {axis: model[axis].astype(float) + origin[axis] for axis in "xyz"}
    got = read(write_ply(tmp_path / "a.ply", model | far))
    for axis in "xyz":
        assert np.ptp(got[axis].astype(float) - far[axis]) < 1e-6


@pytest.mark.parametrize("version", [2, 3, 4])
def test_spz_is_read_with_or_without_gzip(splat, run, read, tmp_path, version):
    usual, other = tmp_path / "a.spz", tmp_path / "b.spz"
    splat("convert", run, usual, "--format-version", version, "--spz-axes", "rub")
    other.write_bytes((gzip.compress if version == 4 else gzip.decompress)(usual.read_bytes()))
    assert_same(read(other), read(usual))
    if version == 3:
        other.write_bytes(gzip.compress(b"NGSP\4" + other.read_bytes()[5:]))
        assert_same(read(other), read(usual))


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_an_early_sog_2_has_its_palette_measured(read, loose_sog, tmp_path, degree):
    path, meta = loose_sog(tmp_path / "sog", "--sh-degree", degree)
    wanted = read(path)
    for key in ("bands", "count"):
        del meta["shN"][key]
        path.write_text(json.dumps(meta))
        assert_same(read(path), wanted)


def test_sog_1_has_ranges_for_codebooks(read, loose_sog, tmp_path):
    path, meta = loose_sog(tmp_path / "sog")
    wanted, count = read(path), meta["count"]
    for key, channels in [("scales", 3), ("sh0", 4), ("shN", 3)]:
        image = path.parent / meta[key]["files"][0]
        pixels = np.array(Image.open(image).convert("RGBA"))
        opacity = np.clip(pixels[..., 3:] / 255, 0.001, 0.999)
        levels = np.array(meta[key]["codebook"])[pixels[..., :3]]
        values = np.dstack([levels, np.log(opacity / (1 - opacity))])[..., :channels]
        axes = None if key == "shN" else (0, 1)
        low, high = values.min(axes), values.max(axes)
        pixels[..., :channels] = np.round(255 * (values - low) / (high - low))
        Image.fromarray(pixels).save(image, lossless=True, exact=True, method=0)
        meta[key] = {"mins": low.tolist(), "maxs": high.tolist(), "files": meta[key]["files"]}
    meta["means"]["shape"] = [count, 3]
    path.write_text(json.dumps(without(meta, "version", "count", "asset")))
    got = read(path)
    for values in (got, wanted):
        values["opacity"] = 1 / (1 + np.exp(-values["opacity"]))
    assert_same(got, wanted, atol=0.02)


def test_a_streamed_sog_gives_its_finest_level_and_its_sky(splat, read, loose_sog, tmp_path):
    folder = tmp_path / "scene"
    fine = read(loose_sog(folder / "0_0")[0])
    sky = read(loose_sog(folder / "env", "--min-opacity", 0.5, "--sh-degree", 0)[0])
    leaves = [{"0": {"file": 1, "offset": first, "count": 100}} for first in (0, 150)]
    leaves[0]["1"] = {"file": 0, "offset": 0, "count": 10}
    index = {"lodLevels": 2, "filenames": ["1_0/meta.json", "0_0/meta.json"]}
    index |= {"environment": "env/meta.json", "tree": {"children": [{"lods": x} for x in leaves]}}
    path = folder / "lod-meta.json"
    path.write_text(json.dumps(index))
    wanted = {
        name: np.concatenate([values[:100], values[150:250], sky.get(name, 0 * sky["x"])])
        for name, values in fine.items()
    }
    assert_same(read(path), wanted)
    assert_same(read(shutil.make_archive(folder, "zip", tmp_path, "scene")), wanted)

    for before, after, cause in [
        ("150", "50", "overlaps"),
        ("150", "9999", "offset must be"),
        ("0_0/", "../scene/0_0/", "not a file beside it"),
    ]:
        path.write_text(json.dumps(index).replace(before, after))
        assert cause in splat.error("convert", path, tmp_path / "no.ply", status=1)


@pytest.mark.parametrize("name", ["a.sog", "a.spz"])
def test_a_million_equal_splats_read_back(splat, tmp_path, name):
    record = struct.pack("<6f8B", 1, 2, 3, 0.1, 0.1, 0.1, 9, 9, 9, 200, 255, 128, 128, 128)
    (tmp_path / "equal.splat").write_bytes(record * 1_000_000)
    version = 4 if name == "a.spz" else 2
    splat("convert", tmp_path / "equal.splat", tmp_path / name, "--format-version", version)
    assert splat.json("info", tmp_path / name)["splats"] == 1_000_000


@pytest.mark.parametrize("start", [b"\x1f\x8b\x08\x3f", b"glTF"])
def test_a_dot_splat_never_starts_as_another_format(splat, model, read, tmp_path, start):
    model["x"][0] = np.frombuffer(start, "<f4")[0]
    splat("convert", write_ply(tmp_path / "a.ply", model), tmp_path / "a.splat")
    assert read(tmp_path / "a.splat")["x"] == pytest.approx(model["x"], rel=2e-7)


@pytest.mark.parametrize("ending", ["compressed.ply", "splat", "spz", "sog", "glb"])
def test_a_scene_in_other_units_is_kept_as_well_or_refused(splat, model, read, tmp_path, ending):
    model = without(model, "f_rest")
    wanted = picture(splat, write_ply(tmp_path / "a.ply", model), tmp_path / "wanted", back_by(3))
    errors = {}
    for factor in (1, 0.01, 1000) if ending == "spz" else (1, 0.002, 1000):
        stored = tmp_path / f"{factor}.{ending}"
        splat("convert", write_ply(tmp_path / "a.ply", scaled(model, factor)), stored)
        back = write_ply(tmp_path / "a.ply", scaled(read(stored), 1 / factor))
        got = picture(splat, back, tmp_path / str(factor), back_by(3))
        errors[factor] = np.mean((got - wanted) ** 2)
    assert max(errors.values()) < 2 * errors[1] + 1e-8, errors


@pytest.mark.parametrize(
    ("ending", "factor", "word"),
    [
        ("spz", 1e-4, "small"),
        ("spz", 1e4, "large"),
        ("compressed.ply", 1e-9, "small"),
        ("sog", 1e-4, "small"),
    ],
)
def test_units_that_a_format_cannot_hold_are_refused(splat, model, tmp_path, ending, factor, word):
    model["x"][:2] = -20_000, 20_000
    source, kept = write_ply(tmp_path / "a.ply", scaled(model, factor)), tmp_path / f"b.{ending}"
    kept.write_text("earlier")
    assert f"too {word}" in splat.error("convert", source, kept, status=1)
    assert kept.read_text() == "earlier"


def test_a_gltfs_linear_colours_become_srgb(splat, run, tmp_path):
    splat("convert", run, tmp_path / "a.glb", "--sh-degree", 0)
    stored = (tmp_path / "a.glb").read_bytes()
    linear = stored.replace(b'"srgb_rec709_display"', b'"lin_rec709_display" ')
    (tmp_path / "b.glb").write_bytes(linear)
    colours = []
    for name in "ab":
        assert not splat.json("convert", tmp_path / f"{name}.glb", tmp_path / "c.splat")["warnings"]
        colours.append(np.fromfile(tmp_path / "c.splat", np.uint8).reshape(-1, 32)[:, 24:27] / 255)
    light, encoded = (values[colours[0] > 0.1] for values in colours)
    assert encoded == pytest.approx(1.055 * light ** (1 / 2.4) - 0.055, abs=0.01)


def test_a_streamed_sog_takes_edits_and_reads_back(splat, run, read, tmp_path):
    index = tmp_path / "new" / "site" / "lod-meta.json"
    edits = ["--min-opacity", 0.1, "--scale", 2, "--sh-degree", 0]
    said = splat("convert", run, index, *edits, "--format-version", 3).stdout
    files = [path for path in index.parent.rglob("*") if path.is_file()]
    assert f"({sum(path.stat().st_size for path in files) / 1e6:.2f} MB)" in said
    chunk = index.parent / json.loads(index.read_text())["filenames"][0]
    assert json.loads(chunk.read_text())["version"] == 3
    splat("convert", run, tmp_path / "exact.ply", *edits)
    got, wanted = read(index), columns_of(tmp_path / "exact.ply")
    assert list(got) == list(wanted)
    np.testing.assert_allclose(np.sort(got["x"]), np.sort(wanted["x"]), atol=1e-3)
    assert "would be replaced" in splat.error("convert", index, index)
