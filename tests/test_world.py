"""The world frame: from GPS, the cameras and the ground, and what files may say of it."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scenes import ball, in_frame, looking, ring, write_poses, write_scene
from test_convert import rows_of

LATITUDE, LONGITUDE, ALTITUDE = -33.8568, -70.6483, 520
# Metres in a degree there, from the WGS 84 ellipsoid's radii of curvature.
NORTH, EAST = 110_919.8, 92_539.6
TURN = np.linalg.qr(np.random.default_rng(5).normal(size=(3, 3)))[0]
TURN *= np.linalg.det(TURN)
UP, UNIT = TURN[:, 2], 0.04


def centre_of(pose):
    return -pose[:3, :3].T @ pose[:3, 3]


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(np.dot(a, b) / np.linalg.norm(a), -1, 1)))


def terrain(slope=0):
    """In metres east, north and up: ground, with a ball of 6 m over its middle."""
    x, y = np.random.default_rng(0).uniform(-30, 30, (2, 500))
    return np.vstack([np.c_[x, y, np.tan(np.radians(slope)) * x], 6 * ball() + [0, 0, 8]])


def tag(photo, place):
    def parts(degrees):
        return abs(int(degrees)), int(abs(degrees) * 60 % 60), round(abs(degrees) * 3600 % 60, 5)

    exif = Image.Exif()
    latitude, longitude = LATITUDE + place[1] / NORTH, LONGITUDE + place[0] / EAST
    exif[0x8825] = {1: "S", 2: parts(latitude), 3: "W", 4: parts(longitude)}
    exif[0x8825] |= {5: b"\0", 6: round(ALTITUDE + place[2], 3)}
    Image.open(photo).save(photo, exif=exif)


def trained(splat, folder, poses, points, places=(), **frame):
    """The dataset is in a frame of its own, as structure from motion leaves it."""
    data = write_scene(splat, folder / "data", poses, points, radius=1.5)
    frame = frame or {"scale": UNIT, "turn": TURN, "shift": (3, -1, 2)}
    write_poses(data, *in_frame(poses, points, **frame))
    for i, place in enumerate(places):
        tag(data / "images" / f"{i:02}.png", place)
    options = ["--steps", 5, "--max-splats", 800, "--export", "html", "--export", "spz"]
    return folder / "run", splat.json("train", data, "-o", folder / "run", *options)


@pytest.fixture(scope="module")
def surveyed(splat, tmp_path_factory):
    poses = ring(24, radius=50, height=25)
    places = np.array([centre_of(pose) for pose in poses])
    places += np.random.default_rng(1).normal(0, 0.3, places.shape)
    places[[3, 17]] += [[40, 0, 9], [0, -90, 0]]
    return trained(splat, tmp_path_factory.mktemp("surveyed"), poses, terrain(), places)[0]


def test_gps_gives_scale_north_and_place_despite_wild_fixes(splat, surveyed):
    world = splat.json("info", surveyed)["world"]
    assert (world["source"], world["inliers"], world["photos"]) == ("gps", 22, 24)
    assert world["metres_per_unit"] == pytest.approx(1 / UNIT, rel=0.005)
    assert degrees_between(world["up"], UP) < 0.5
    assert degrees_between(world["forward"], TURN[:, 1]) < 0.5
    assert 0.3 < world["rms_metres"] < 0.7
    origin = world["origin"]
    assert abs(origin["latitude"] - LATITUDE) * NORTH < 0.5
    assert abs(origin["longitude"] - LONGITUDE) * EAST < 0.5
    assert origin["altitude"] == pytest.approx(ALTITUDE, abs=0.5)
    assert "GPS fits 22 of 24 photos" in splat("info", surveyed).stdout


def positions(path):
    rows = rows_of(path)
    return np.c_[rows["x"], rows["y"], rows["z"]].astype(float)


def in_metres(run):
    """East, down and north."""
    return ((positions(run / "splats.ply") - [3, -1, 2]) @ TURN / UNIT)[:, [0, 2, 1]] * [1, -1, 1]


def test_one_option_moves_a_model_there(splat, surveyed, tmp_path):
    splat("convert", surveyed, tmp_path / "a.ply", "--world")
    misses = np.linalg.norm(positions(tmp_path / "a.ply") - in_metres(surveyed), axis=1)
    assert np.median(misses) < 0.3


@pytest.mark.parametrize("ending", ["ply", "compressed.ply", "spz", "sog", "glb", "html"])
def test_a_file_says_where_it_is_only_on_request(splat, surveyed, tmp_path, ending):
    private, told = tmp_path / f"private.{ending}", tmp_path / f"told.{ending}"
    splat("convert", surveyed, private, "--world")
    splat("convert", surveyed, told, "--gps-origin")
    assert b"-33.856" in told.read_bytes()
    for path in (private, *surveyed.glob("splats.*"), surveyed / "photos.json"):
        assert b"-33.856" not in path.read_bytes() and b"latitude" not in path.read_bytes()
    if ending != "html":
        origin = splat.json("info", surveyed)["world"]["origin"]
        assert splat.json("info", told)["gps_origin"] == origin
        for options, expected in [([], None), (["--gps-origin"], origin)]:
            splat("convert", told, tmp_path / "again.ply", *options)
            assert splat.json("info", tmp_path / "again.ply").get("gps_origin") == expected


def test_tiles_stand_on_the_earth_and_only_their_index_says_where(splat, surveyed, tmp_path):
    index = tmp_path / "map" / "tileset.json"
    assert "says where on Earth" in splat("convert", surveyed, index, "--sh-degree", 0).stderr
    root = json.loads(index.read_text())["root"]
    east, north, up, origin = np.reshape(root["transform"], (4, 4))[:, :3]
    phi, lam = np.radians([LATITUDE, LONGITUDE])
    vertical = np.array([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)])
    radii = np.array([6378137, 6378137, 6356752.314])
    surface = radii**2 * vertical / np.linalg.norm(radii * vertical)
    assert np.linalg.norm(origin - surface - ALTITUDE * vertical) < 1
    assert degrees_between(up, vertical) < 1e-3 and east[2] == 0 and north[2] > 0
    np.testing.assert_allclose(np.cross(east, north), up, atol=1e-12)

    tile = (index.parent / root["content"]["uri"]).read_bytes()
    assert b"latitude" not in tile and b"-33.856" not in tile
    gltf = json.loads(tile[20 : 20 + int.from_bytes(tile[12:16], "little")])
    node = np.reshape(gltf["nodes"][0]["matrix"], (4, 4))
    wanted = in_metres(surveyed) * [1, -1, -1]  # glTF's axes are east, up and south.
    corners = np.array([[*gltf["accessors"][0][end], 1] for end in ("min", "max")]) @ node
    np.testing.assert_allclose(np.sort(corners[:, :3], 0), [wanted.min(0), wanted.max(0)], atol=1)

    assert "would be wrong" in splat.error("convert", surveyed, index, "--scale", 2)
    splat("convert", surveyed, tmp_path / "a.ply")
    assert "placed by GPS" in splat.error("convert", tmp_path / "a.ply", index)
    splat("convert", surveyed, tmp_path / "a.ply", "--gps-origin")
    splat("convert", tmp_path / "a.ply", index)
    assert json.loads(index.read_text())["root"]["transform"] == root["transform"]


def test_a_poor_fit_is_not_used_and_the_run_says_so(splat, tmp_path):
    poses = ring(16, radius=50, height=25)
    statue = np.array([centre_of(pose) for pose in poses]) * 3 / 50
    places = statue + np.random.default_rng(0).normal(0, 3, statue.shape)
    run, said = trained(splat, tmp_path, poses, terrain(), places)
    world = said["world"]
    assert (world["source"], world["metres_per_unit"]) == ("ground", None)
    assert "origin" not in world and degrees_between(world["up"], UP) < 0.1
    assert [w for w in said["warnings"] if "GPS" in w] == [
        f"the photos' GPS is not used: {world['gps_fault']}"
    ]
    assert world["gps_fault"] in splat.error("convert", run, tmp_path / "a.ply", "--gps-origin")
    assert world["gps_fault"] in splat.error("convert", run, tmp_path / "tileset.json")


def test_a_straight_path_takes_up_from_the_cameras(splat, tmp_path):
    poses = [looking([x, -45, 10], [x / 2, 0, 5]) for x in np.linspace(-40, 40, 16)]
    places = [centre_of(pose) for pose in poses] + np.random.default_rng(0).normal(0, 1, (16, 3))
    world = trained(splat, tmp_path, poses, terrain(), places)[1]["world"]
    assert world["source"] == "gps" and degrees_between(world["up"], UP) < 0.5
    assert world["metres_per_unit"] == pytest.approx(1 / UNIT, rel=0.03)


def test_a_hillside_stays_one(splat, tmp_path):
    world = trained(splat, tmp_path, ring(12, 50, 25), terrain(slope=8))[1]["world"]
    assert (world["source"], world["has_ground"]) == ("cameras", True)
    assert degrees_between(world["up"], UP) < 0.5


def test_a_surveys_coordinates_stay(splat, tmp_path):
    far = np.array([512_000, 5_400_000, 300])
    run, said = trained(splat, tmp_path, ring(12, 50, 25), terrain(), shift=far)
    assert (said["world"]["source"], said["world"]["up"]) == ("survey", [0, 0, 1])
    stated = positions(run / "splats.ply") + said["origin"]
    origin = splat.json("convert", run, tmp_path / "a.ply", "--world")["origin"]
    east, down, north = (positions(tmp_path / "a.ply") + origin).T
    assert np.c_[east, north, -down] == pytest.approx(stated, abs=1e-3)

    splat("convert", run, tmp_path / "cloud.ply", "--points")
    header, data = (tmp_path / "cloud.ply").read_bytes().split(b"end_header\n")
    assert b"property double x" in header
    assert np.frombuffer(data, "3<f8,3u1")["f0"] == pytest.approx(stated, abs=1e-6)

    alone = shutil.copy(run / "splats.ply", tmp_path / "alone.ply")
    for model in ([run], [alone, "--up", "z"]):
        splat("render", *model, "--top", "--size", "101x101", "-o", tmp_path / "map.png")
        pixel, _, _, _, left, top = np.loadtxt(tmp_path / "map.pgw")
        assert [left + 50 * pixel, top - 50 * pixel] == pytest.approx(far[:2], abs=3)

    scaled = ["convert", run, tmp_path / "b.ply", "--distance", "00,06,100.5"]
    assert "would spoil" in splat.error(*scaled)
    assert "origin" not in splat.json(*scaled, "--drop-origin")
    assert "merge them first" in splat.error(*scaled[:3], "--world", "--merge", alone)


@pytest.mark.parametrize("ends", ["00,12.png", " 00 , 12", "3,-1,2,3,3,2"])
def test_a_known_distance_gives_scale(splat, surveyed, tmp_path, ends):
    splat("convert", surveyed, tmp_path / "a.ply", "--distance", f"{ends},200")
    ratio = np.ptp(positions(tmp_path / "a.ply"), axis=0) / np.ptp(in_metres(surveyed), axis=0)
    assert ratio == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--distance", "00,12"], "metres between"),
        (["--distance", "00,12,-1"], "metres between"),
        (["--distance", "00,12,4,2"], "metres between"),
        (["--distance", "00,00,1"], "different places"),
        (["--distance", "00,nothing,1"], "no camera 'nothing'"),
        (["--world", "--upright", "z"], "either"),
        (["--gps-origin", "--turn", "0,9,0"], "would be wrong"),
    ],
)
def test_wrong_usage(splat, surveyed, tmp_path, options, cause):
    assert cause in splat.error("convert", surveyed, tmp_path / "a.ply", *options)
    assert not list(tmp_path.iterdir())


def test_only_a_run_has_one(splat, surveyed, tmp_path):
    model = shutil.copy(surveyed / "splats.ply", tmp_path / "model.ply")
    assert "world" not in splat.json("info", model)
    assert "only a run" in splat.error("convert", model, tmp_path / "a.ply", "--world")
    assert "cannot be written" in splat.error("convert", surveyed, "a.splat", "--gps-origin")
    assert "another name" in splat.error("convert", surveyed, surveyed / "splats.spz", "--world")


def test_a_run_that_stored_none_is_given_the_same(splat, surveyed, tmp_path):
    run = shutil.copytree(surveyed, tmp_path / "run")
    metrics = json.loads((run / "metrics.json").read_text())
    stored = metrics.pop("world")
    (run / "metrics.json").write_text(json.dumps(metrics))
    world = splat.json("info", run)["world"]
    assert world["up"] == pytest.approx(stored["up"], abs=1e-3)
    assert world["metres_per_unit"] == pytest.approx(stored["metres_per_unit"], rel=1e-3)


def test_poses_that_we_find_start_in_it(splat, shared, tmp_path):
    photos = shutil.copytree(shared / "data" / "beach" / "images", tmp_path / "photos")
    options = ["--steps", 1, "--downscale", 16, "--max-splats", 2000]
    world = splat.json("train", photos, "-o", tmp_path / "run", *options)["world"]
    assert world["source"] == "gps" and world["rms_metres"] < 1
    assert world["metres_per_unit"] == pytest.approx(1, abs=1e-3)
    assert world["up"] + world["forward"] == pytest.approx([0, -1, 0, 0, 0, 1], abs=1e-3)
    assert world["centre"] == pytest.approx([0, 0, 0], abs=0.3)
    assert "46.84" not in (tmp_path / "photos.poses" / "import.json").read_text()
