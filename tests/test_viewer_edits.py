"""Edits, measures and paths that are made in a browser, by mouse and by touch."""

import http.client
import json
import shutil
import time

import numpy as np
import pytest
from PIL import Image
from test_viewer import drawn, pose_after, redrawing, serving, settled, until

WIDTH, HEIGHT = 900, 800


class Hand:
    """Places are in pixels from the middle of the stage."""

    def __init__(self, page, touches):
        self.page = page
        self.screen = page.context.new_cdp_session(page) if touches else None
        page.wait_for_selector("#editing")
        settled(page)
        box = page.locator("#scene").bounding_box()
        self.side = min(box["width"], box["height"])
        self.middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def press(self, button):
        (self.page.tap if self.screen else self.page.click)(button)
        self.page.wait_for_selector("[aria-disabled=true]", state="detached")

    def drag(self, *places):
        first, *rest = (self.middle + place for place in places)
        if not self.screen:
            self.page.mouse.move(*first)
            self.page.mouse.down()
            for place in rest:
                self.page.mouse.move(*place, steps=3)
            self.page.mouse.up()
            return
        moves = [("touchStart", [first]), *(("touchMove", [p]) for p in rest), ("touchEnd", [])]
        for kind, points in moves:
            if rest and not points:
                time.sleep(0.2)  # The tap after a fling would only stop it.
            touches = [{"x": x, "y": y} for x, y in points]
            self.screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def spot_of(self, place, pose):
        eye, centre, up = (np.array(pose[key]) for key in ("eye", "centre", "up"))
        forward = (centre - eye) / np.linalg.norm(centre - eye)
        right = np.cross(forward, up) / np.linalg.norm(np.cross(forward, up))
        x, y, z = np.array([right, np.cross(forward, right), forward]) @ (place - eye)
        return pose["zoom"] * self.side * np.array([x, y]) / z

    def download(self, button, path):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(path)
        return path


@pytest.fixture
def session(splat, run, tmp_path, open_page, request):
    own = shutil.copytree(run, tmp_path / "run")
    touches = getattr(request, "param", "mouse") == "touch"
    with serving(splat, "view", own) as served:
        page = open_page(served.url, WIDTH, HEIGHT, has_touch=touches)
        yield Hand(page, touches), served, own
        page.close()


def saved(run):
    path = run / "edits.json"
    return json.loads(path.read_text())["edits"] if path.exists() else []


def pull_box(hand, home):
    """Pulls the top up by 40 pixels, turns the box, and moves it."""
    half = 0.22 * np.linalg.norm(np.subtract(home["eye"], home["centre"])) / home["zoom"]
    hand.press("[value=box]")
    crank = np.array([0.33 * hand.side, 0])
    hand.drag(crank, crank - [0, 30])
    top = hand.spot_of(home["centre"] + half * np.array(home["up"]), home)
    hand.drag(top, top - [0, 40])
    hand.drag([0, -20], [30, -10])
    hand.press("#keep-inside")
    return half


def select(hand, tool, *places):
    hand.press(f"[value={tool}]")
    hand.drag(*places)
    hand.press("#delete")


@pytest.mark.parametrize("session", ["mouse", "touch"], indirect=True)
def test_each_edit_downloads_as_convert_replays_it(splat, run, session, tmp_path):
    hand, served, own = session
    scene = served.json("/scene")
    home = scene["home"]
    files = [(run / "splats.ply").read_bytes()]

    def check(kind, ending="ply"):
        until(lambda: len(saved(own)) == len(files))
        until(lambda: hand.page.inner_text("#edit-count") == str(len(files)))
        hand.page.select_option("#format", ending)
        seen = hand.download("#download", tmp_path / f"seen.{ending}").read_bytes()
        splat("convert", own, tmp_path / f"replayed.{ending}", "--edits", own / "edits.json")
        assert seen == (tmp_path / f"replayed.{ending}").read_bytes()
        assert saved(own)[-1]["edit"] == kind
        assert kind == "floaters" or seen not in files
        files.append(seen)
        return saved(own)[-1]

    hand.press("[value=level]")
    for place in ([0.9, 0.5, -0.3], [0.6, -0.7, -0.3], [0.3, -0.2, -0.3]):
        hand.drag(hand.spot_of(place, home))
    assert len(check("level")["points"]) == 3
    hand.press("#undo")
    until(lambda: hand.page.inner_text("#edit-count") == "")
    files.pop()
    settled(hand.page)

    hand.press("[value=measure]")
    hand.drag([-60, 20])
    hand.drag([60, 20])
    until(lambda: hand.page.inner_text("#length").endswith(" units"))
    hand.page.fill("#metres", " 2,5 m")
    hand.press("#set-scale")
    assert check("distance")["metres"] == 2.5
    assert hand.page.inner_text("#length") == "2.5 m"

    select(hand, "rectangle", [120, -100], [250, 100])
    assert len(check("delete")["strokes"][0]["points"]) == 4
    select(hand, "lasso", [-250, -60], [-130, -60], [-130, 100], [-250, 100])
    check("delete", "sog")
    select(hand, "brush", [-60, 90], [60, 90])
    assert check("delete")["strokes"][0]["radius"] == pytest.approx(24 / hand.side, abs=1e-4)

    half = pull_box(hand, home)
    box = check("box")
    assert (
        box["size"][0] == box["size"][2] == pytest.approx(2 * half) and box["size"][1] > 2.2 * half
    )
    assert np.dot(box["forward"], scene["world"]["forward"]) < 0.99
    assert abs(hand.spot_of(box["centre"], home)[0] - 30) < 3

    hand.press("[value=sphere]")
    hand.drag([0.22 * hand.side, 0], [0.11 * hand.side, 0])
    hand.press("#delete-inside")
    sphere = check("sphere")
    assert sphere["invert"] and sphere["radius"] == pytest.approx(half / 2, rel=0.02)

    hand.press("#floaters")
    check("floaters")
    hand.press("#subject")
    check("subject")
    hand.drag([0, 0], [60, 20])
    hand.press("#start")
    check("start", "html")
    assert (own / "splats.ply").read_bytes() == files[0]


def test_undo_and_redo_restore_the_picture_and_the_list_outlasts_the_viewer(splat, session):
    hand, served, own = session
    page = hand.page
    whole, count = drawn(page), page.inner_text("#splats")
    select(hand, "rectangle", [0, -200], [250, 200])
    left = served.json("/edits")["splats"]
    assert 0 < left < int(count)
    page.keyboard.press("Control+z")
    until(lambda: page.inner_text("#splats") == count and drawn(page) == whole)
    assert saved(own) == []
    with redrawing(page):
        page.keyboard.press("Control+Shift+z")
    with serving(splat, "view", own) as again:
        assert again.json("/edits")["splats"] == left
    assert "--edits" in splat("convert", own, own.parent / "a.ply").stderr


def test_the_distance_between_two_cameras_is_measured(session):
    hand, served, _ = session
    scene = served.json("/scene")
    pose = scene["home"] | {"eye": [0, -14, 9], "centre": [0, 0, 1]}
    with redrawing(hand.page):
        hand.page.evaluate("location.hash = 'view=0,-14,9,0,0,1'")
    settled(hand.page)
    hand.press("#frusta")
    hand.press("[value=measure]")
    a, b = (np.array(scene["photos"][i]["pose"]["eye"]) for i in (0, 4))
    hand.drag(hand.spot_of(a, pose))
    hand.drag(hand.spot_of(b, pose))
    length = until(lambda: hand.page.inner_text("#length")).split()[0]
    assert float(length) == pytest.approx(np.linalg.norm(a - b), rel=1e-3)


@pytest.mark.parametrize("session", ["mouse", "touch"], indirect=True)
def test_a_double_click_sets_the_pivot_and_the_address_keeps_it(session):
    hand, served, _ = session
    page, home = hand.page, served.json("/scene")["home"]
    hand.drag([70, 30])
    hand.drag([70, 30])
    until(lambda: page.evaluate("location.hash"))
    eye, centre = pose_after(page, lambda: None)
    assert eye == pytest.approx(home["eye"]) and np.linalg.norm(centre) < 1.3
    assert hand.spot_of(centre, home) == pytest.approx([70, 30], abs=1)
    page.reload()
    settled(page)
    assert pose_after(page, lambda: None)[1] == pytest.approx(centre)


def test_a_path_is_previewed_saved_and_rendered(splat, session, tmp_path):
    hand, _, own = session
    page = hand.page
    hand.press("#add-keyframe")
    hand.drag([0, 0], [150, 30])
    hand.press("#add-keyframe")
    shot = Image.open(hand.download("#screenshot", tmp_path / "shot.png"))
    last = pose_after(page, lambda: None)
    page.fill("#seconds", "1")
    page.keyboard.press("Tab")
    hand.press(".reset")
    assert pose_after(page, lambda: hand.press("#play"))[0] == pytest.approx(last[0])
    path = hand.download("#save-path", tmp_path / "path.json")
    words = ["--keyframes", path, "--frames", 2, "--size", "{}x{}".format(*shot.size)]
    splat("render", own, *words, "-o", tmp_path / "frames")
    frame = np.asarray(Image.open(tmp_path / "frames" / "0001.png"), int)
    assert abs(frame - np.asarray(shot)).max() <= 1

    hand.press("#drop-keyframe")
    page.set_input_files("#path-file", path)
    until(lambda: page.inner_text("#keyframe-count") == "2")


def test_the_grid_and_full_screen(session):
    hand = session[0]
    bare = hand.page.locator("#scene").screenshot(mask=[hand.page.locator("#rate")])
    with redrawing(hand.page, "#overlay"):
        hand.press("#grid")
    hand.press("#grid")
    assert hand.page.locator("#scene").screenshot(mask=[hand.page.locator("#rate")]) == bare
    hand.press("#full-screen")
    assert hand.page.evaluate("document.fullscreenElement.tagName") == "MAIN"


def test_a_bad_edit_changes_nothing(splat, run, tmp_path):
    own = shutil.copytree(run, tmp_path / "run")
    far = json.dumps({"edit": "sphere", "centre": [9, 9, 9], "radius": 1})
    with serving(splat, "view", own) as served:
        for body, length, status in [
            ("{", 1, 400),
            ("[]", 2, 400),
            (far, len(far), 409),
            ("", 5 << 20, 413),
        ]:
            connection = http.client.HTTPConnection("127.0.0.1", served.port)
            headers = {"Content-Type": "application/json", "Content-Length": str(length)}
            connection.request("POST", f"/{served.token}/edits/add", body, headers)
            assert connection.getresponse().status == status
            connection.close()
        assert served.json("/edits")["count"] == 0 and saved(own) == []


def test_a_list_that_is_not_this_viewers_own_is_never_replaced(splat, session, open_page):
    hand, _, own = session
    theirs = '{"version": 1, "edits": [{"edit": "world"}, {"edit": "sky"}]}'
    (own / "edits.json").write_text(theirs)
    hand.press("#floaters")
    assert "changed by another viewer" in hand.page.inner_text("#saved")
    with serving(splat, "view", own) as again:
        hand = Hand(open_page(again.url, WIDTH, HEIGHT), touches=False)
        hand.press("#floaters")
        assert "up to its edit 2: the model has no marked sky" in hand.page.inner_text("#saved")
        assert again.json("/edits")["count"] == 2
        hand.page.close()
    assert (own / "edits.json").read_text() == theirs


def test_data_stands_in_for_a_dataset_that_has_moved(splat, sample, tiny, tmp_path):
    data, own = shutil.copytree(sample, tmp_path / "data"), tmp_path / "run"
    splat("train", data, "-o", own, *tiny, "--steps", 100)
    (own / "edits.json").write_text('{"version": 1, "edits": [{"edit": "subject"}]}')
    with serving(splat, "view", own, "--data", data.rename(tmp_path / "moved")) as served:
        assert (served.json("/edits")["count"], served.json("/edits")["failure"]) == (1, "")
