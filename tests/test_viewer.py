"""The served page, in a browser and by plain requests."""

import contextlib
import hashlib
import http.client
import http.server
import io
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

FRAME = "/frame?eye=0,-4,1&centre=0,0,0&up=0,0,1&zoom=1&width=64&height=48&layer=colour"
# It outlasts any wait, and yet logs a row every 1,000 steps.
ENDLESS = ["--steps", 250_000, "--view"]


class Served:
    def __init__(self, process):
        self.process = process
        self.said = ""
        self.url = self.hear(r"http://\S+")
        self.port = urlsplit(self.url).port
        self.token = re.search(r"token=(\w*)|$", self.url)[1]

    def hear(self, pattern):
        for line in self.process.stdout:
            self.said += line
            if found := re.search(pattern, line):
                return found[0]
        raise AssertionError(self.said)

    def ask(self, path, method="GET", status=200, **headers):
        path += f"{'&' if '?' in path else '?'}token={self.token}"
        return self.ask_as_is(path, method, status, **headers)

    def ask_as_is(self, path, method="GET", status=200, **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            reply.body = reply.read()
        assert reply.status == status, reply.body
        return reply

    def json(self, path="/status?from=0"):
        return json.loads(self.ask(path).body)

    def picture(self, path):
        reply = self.ask(path)
        pixels = np.asarray(Image.open(io.BytesIO(reply.body)), float)
        return pixels, json.loads(reply.getheader("Splat-Facts"))

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        self.said += self.process.stdout.read()
        return self.process.wait()


@contextlib.contextmanager
def serving(splat, *words, **options):
    command = splat.command(*words, "--port", 0)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as process:
        try:
            yield Served(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def viewer(splat, run):
    with serving(splat, "view", run) as served:
        yield served


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def drawn(page, canvas="#scene [role=img]"):
    """A hash of the canvas."""
    data = page.locator(canvas).evaluate("canvas => canvas.toDataURL()")
    return hashlib.sha1(data.encode()).hexdigest()


@contextlib.contextmanager
def redrawing(page, canvas="#scene [role=img]"):
    before = drawn(page, canvas)
    yield
    until(lambda: drawn(page, canvas) != before)


def settled(page):
    """Waits for a frame of the stage's full size."""
    size = page.locator("#scene").evaluate("box => `${box.clientWidth} × ${box.clientHeight}`")
    until(lambda: page.inner_text("#rate").startswith(size))


def pose_after(page, action):
    """The eye and the centre that the page asks for, once an action is over."""
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    action()
    page.evaluate("new Promise(requestAnimationFrame)")
    with page.expect_request(re.compile("layer=depth")):
        page.locator("#layers [value=depth]").dispatch_event("click")
    url = next(url for url in asked if "layer=depth" in url).replace("%2C", ",")
    page.locator("#layers [value=colour]").dispatch_event("click")
    found = (re.search(f"{key}=([^&]+)", url)[1] for key in ("eye", "centre"))
    return [np.array(text.split(","), float) for text in found]


def notice_after(page, action):
    """A notice goes after a few seconds, so the page itself catches it."""
    page.evaluate("""() => {
        const notice = document.querySelector(".notice");
        const keep = () => (window.noticed ||= notice.textContent);
        new MutationObserver(keep).observe(notice, { childList: true });
    }""")
    action()
    return until(lambda: page.evaluate("window.noticed"))


def drag(page, **options):
    page.mouse.move(200, 250)
    page.mouse.down(**options)
    page.mouse.move(300, 280, steps=2)
    page.mouse.up(**options)


def motion(before, after):
    """Names what a change of the eye and the centre amounts to."""
    eye, centre = after[0] - before[0], after[1] - before[1]
    forward = before[1] - before[0]
    along = np.allclose(np.cross(eye, forward), 0)
    if np.allclose(eye, 0):
        return "none" if np.allclose(centre, 0) else "look"
    if np.allclose(centre, 0):
        return ("closer" if eye @ forward > 0 else "farther") if along else "orbit"
    assert np.allclose(eye, centre)
    return ("ahead" if eye @ forward > 0 else "back") if along else "pan"


def test_mouse_and_keys_move_the_camera(splat, sample, viewer, open_page):
    page = open_page(viewer.url)
    settled(page)
    pose = home = pose_after(page, lambda: None)
    assert home[0] == pytest.approx(splat.json("info", sample)["views"][0]["position"])
    for action, expected in [
        (lambda: drag(page), "orbit"),
        (lambda: drag(page, button="right"), "pan"),
        (lambda: page.mouse.wheel(0, -100), "closer"),
        (lambda: page.keyboard.press("Minus"), "farther"),
        (lambda: page.keyboard.press("ArrowLeft"), "orbit"),
        (lambda: page.keyboard.press("w"), "ahead"),
        (lambda: page.keyboard.press("d"), "pan"),
        (lambda: page.click("text=Fly"), "none"),
        (lambda: drag(page), "look"),
        (lambda: page.mouse.wheel(0, 100), "back"),
    ]:
        before, pose = pose, pose_after(page, action)
        assert motion(before, pose) == expected
    assert motion(home, pose_after(page, lambda: page.keyboard.press("r"))) == "none"


def test_a_drag_changes_the_picture(viewer, open_page):
    page = open_page(viewer.url)
    settled(page)
    before = drawn(page)
    with redrawing(page):
        drag(page)
    settled(page)
    assert drawn(page) != before
    page.click("text=Reset")
    until(lambda: drawn(page) == before)


def test_a_camera_at_rest_is_drawn_at_full_size(viewer, open_page):
    page = open_page("about:blank")
    sizes = set()

    def note(route):
        sizes.add(re.search(r"width=(\d+)&height=(\d+)", route.request.url).groups())
        time.sleep(0.2)  # So slow that pictures in motion would be reduced.
        route.continue_()

    def stage():
        settled(page)
        return tuple(page.inner_text("#rate").split()[:3:2])

    page.route(re.compile(r"/frame\?"), note)
    page.goto(viewer.url)
    first = stage()
    page.set_viewport_size({"width": 1000, "height": 650})
    assert {first, stage()} == sizes


def test_a_phone_orbits_and_pinches(viewer, open_page):
    page = open_page(viewer.url, 360, 700, has_touch=True, is_mobile=True)
    page.wait_for_selector(".toolbar")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    screen = page.context.new_cdp_session(page)

    def swipe(start, end):
        for kind, places in [("touchStart", start), ("touchMove", end), ("touchEnd", [])]:
            points = [{"x": x, "y": 300, "id": i} for i, x in enumerate(places)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    home = pose_after(page, lambda: None)
    turned = pose_after(page, lambda: swipe([100], [200]))
    assert motion(home, turned) == "orbit"
    eye, centre = pose_after(page, lambda: swipe([150, 200], [150, 300]))
    assert np.linalg.norm(eye - centre) < 0.5 * np.linalg.norm(turned[0] - turned[1])
    assert not np.allclose(centre, turned[1])


def test_photos_stand_beside_their_renders_under_any_name(splat, colmap, run, tmp_path, open_page):
    name = "<script>alert(1)<img src=x onerror=alert(2)>.png"
    data = shutil.copytree(colmap, tmp_path / "data")
    (data / "images" / "15.png").rename(data / "images" / name)
    listing = data / "sparse" / "0" / "images.txt"
    listing.write_text(listing.read_text().replace("15.png", name))
    model = shutil.copy(run / "splats.ply", tmp_path / "<b>model.ply")
    with serving(splat, "view", model, "--data", data) as served:
        page = open_page(served.url)
        page.click("#tabs >> text=Photos")
        until(lambda: page.inner_text("#photo-name") == "00.png")
        with redrawing(page, "#photo"), redrawing(page, "#render"):
            page.keyboard.press("ArrowLeft")
        assert page.inner_text("#photo-name") == name
        assert page.inner_text("h1") == "<b>model"
        assert page.locator("body script, h1 b, main img").count() == 0
        for layer in ["Depth", "Error"]:
            with redrawing(page, "#render"):
                page.click(f"#layers >> text={layer}")
            assert page.is_visible("#legend")
        eye, _ = pose_after(page, lambda: page.click("#look"))
        assert eye == pytest.approx(splat.json("info", data)["views"][-1]["position"])
        page.close()


def test_training_is_watched_paused_saved_and_downloaded(splat, sample, tiny, tmp_path, open_page):
    run = tmp_path / "run"
    with serving(splat, "train", sample, "-o", run, *tiny, *ENDLESS) as served:
        page = open_page(served.url)

        def points():
            lines = [page.locator(f"#{key}-chart polyline") for key in ("loss", "psnr", "splats")]
            return min(len((line.get_attribute("points") or "").split()) for line in lines)

        first = until(points)
        until(lambda: points() > first)

        page.click("#pause")
        until(lambda: page.inner_text("#state") == "Paused")
        step = served.json()["latest"]["step"]
        with redrawing(page):
            drag(page)
        said = notice_after(page, lambda: page.click("#save"))
        assert said == f"Saved a checkpoint at step {step}."
        with page.expect_download() as download:
            page.click("#download")
        assert download.value.suggested_filename == "run.ply"
        splat("convert", run / "checkpoint.bin", tmp_path / "saved.ply")
        assert download.value.path().read_bytes() == (tmp_path / "saved.ply").read_bytes()
        assert splat.json("info", download.value.path())["splats"] > 0
        assert page.inner_text("#step") == f"{step:,}"
        assert served.json()["latest"]["step"] == step

        page.click("#pause")
        until(lambda: page.inner_text("#step") != f"{step:,}")
        page.close()
        served.ask("/pause", "POST")
        assert served.interrupt() == 1
        assert "--resume --view" in served.said

    with serving(splat, "train", sample, "-o", run, "--resume", "--view") as served:
        served.ask("/pause", "POST")
        assert served.json()["log"][0]["step"] == 1
        (run / "checkpoint.bin").unlink()
        (run / "checkpoint.bin").mkdir()
        assert b"checkpoint.bin" in served.ask("/save", "POST", status=500).body


def test_watching_changes_no_model_and_outlasts_the_run(splat, sample, tiny, run, tmp_path):
    with serving(splat, "train", sample, "-o", tmp_path, *tiny, "--steps", 300, "--view") as served:
        until(lambda: served.ask(FRAME) and served.json()["state"] == "finished")
        assert (tmp_path / "splats.ply").read_bytes() == (run / "splats.ply").read_bytes()
        metrics = json.loads((tmp_path / "metrics.json").read_text())
        assert served.json()["held_out_psnr"] == metrics["psnr"]
        assert served.ask("/download?format=ply").body == (run / "splats.ply").read_bytes()
        served.ask("/pause", "POST", status=409)
        assert served.interrupt() == 0


def test_pictures_are_the_engines(splat, sample, run, viewer, tmp_path):
    scored = splat.json("eval", run, sample)["views"][0]
    index = [photo["name"] for photo in viewer.json("/scene")["photos"]].index(scored["name"])
    _, facts = viewer.picture(f"/render?index={index}&layer=error")
    assert facts["psnr"] == pytest.approx(scored["psnr"], abs=1e-3)

    splat("render", run, "--orbit", "--frames", 1, "-o", tmp_path)
    orbit = json.loads((run / "metrics.json").read_text())["orbit"]
    pose = "&".join(f"{key}={str(value).strip('[]')}" for key, value in orbit.items())
    path = f"/frame?{pose.replace(' ', '')}&width=900&height=800&layer="
    frame, _ = viewer.picture(path + "colour")
    render = np.asarray(Image.open(tmp_path / "0000.png").convert("RGB"))
    assert np.abs(frame[:, 50:-50] - render).mean() < 1  # What JPEG loses.
    far, near = viewer.picture(path + "depth")[1]["range"]
    assert 0 < near < np.linalg.norm(np.subtract(orbit["eye"], orbit["centre"])) < far


def test_every_format_downloads(splat, run, viewer, tmp_path):
    *formats, points = viewer.json("/scene")["formats"]
    splat("convert", run, tmp_path / "cloud.ply", "--points")
    assert viewer.ask(f"/download?format={points}").body == (tmp_path / "cloud.ply").read_bytes()
    assert set(formats) == set(re.findall(r" \.([\w.]*\w)", splat.error("convert", run, "a.b")))
    for ending in formats:
        path = tmp_path / f"model.{ending}"
        path.write_bytes(viewer.ask(f"/download?format={ending}").body)
        if ending == "html":
            assert path.read_text().startswith("<!doctype html>")
        else:
            assert splat.json("info", path)["splats"] == splat.json("info", run)["splats"]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/scene", {"Origin": "http://example.com"}, 403),
        ("/scene", {"Origin": "http://127.0.0.1:1"}, 403),
        ("/scene", {"Origin": "null"}, 403),
        (FRAME, {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/", {"Sec-Fetch-Site": "cross-site"}, 200),
        ("/", {"Host": "example.com"}, 403),
        ("/", {"Host": "127.0.0.1.example.com"}, 403),
        ("/", {"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ("/", {"Host": "[::1]:9"}, 200),
        ("/../config.toml", {}, 404),
        ("/%2e%2e/%2e%2e/etc/passwd", {}, 404),
        ("/splats.ply", {}, 404),
        ("/pause", {}, 404),
        ("/download?format=../ply", {}, 400),
        ("/photo?index=9999", {}, 404),
        ("/photo?index=-1", {}, 400),
        (FRAME.replace("64", "99999"), {}, 400),
        (FRAME.replace("zoom=1", "zoom=nan"), {}, 400),
        (FRAME.replace("0,-4,1", "0,0,0"), {}, 400),
        (FRAME.replace("0,-4,1", "0,-4"), {}, 400),
        (FRAME.replace("colour", "error"), {}, 400),
    ],
)
def test_what_is_refused(viewer, path, headers, status):
    viewer.ask(path, status=status, **headers)


@pytest.mark.parametrize("path", ["/pause", "/" + "a" * 9000], ids=["plain", "long"])
def test_a_refused_body_is_not_taken_for_a_request(viewer, path):
    path = f"/{viewer.token}{path}"
    inner = f"GET /{viewer.token}/scene HTTP/1.1\r\nHost: localhost\r\n\r\n"
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(inner)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", viewer.port)) as connection:
        connection.sendall(head.encode())
        heard = connection.recv(65536)
        with contextlib.suppress(ConnectionError):
            connection.sendall(inner.encode())
            while more := connection.recv(65536):
                heard += more
    assert heard.startswith(b"HTTP/1.1 41")
    assert heard.count(b"HTTP/1.1") == 1


def test_every_route_needs_the_token(splat, sample, tiny, viewer, tmp_path):
    with serving(splat, "train", sample, "-o", tmp_path, *tiny, *ENDLESS) as served:
        served.ask("/pause", "POST")
        pages = [
            "/",
            "/viewer.js",
            "/poses",
            "/scene",
            "/status?from=0",
            FRAME,
            "/download?format=ply",
        ]
        pages += ["/photo?index=0", "/render?index=0&layer=colour"]
        for method, paths in [("GET", pages), ("POST", ["/save", "/resume", "/pause"])]:
            for path in paths:
                served.ask_as_is(path, method, 403)
                served.ask_as_is(path, method, 403, Cookie=f"splat-{served.port}={served.token}")
                for wrong in ("", served.token[:-1], viewer.token):
                    served.ask_as_is(f"/{wrong}{path}", method, 403)
                    served.ask_as_is(f"{path.split('?')[0]}?token={wrong}", method, 403)
        assert served.json()["state"] == "paused"
        assert not (tmp_path / "checkpoint.bin").exists()
        for path in pages:
            served.ask(path)


def test_the_token_survives_a_reload_and_reaches_no_other_port(splat, run, viewer, open_page):
    heard = []

    class Neighbour(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path}\n{self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()

    with (
        serving(splat, "view", run, "--host", "localhost") as second,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour,
    ):
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", second.url)
        page = open_page(viewer.url, 500, 400)
        other = page.context.new_page()
        other.goto(second.url)
        for each in (page, other):
            each.reload()
            settled(each)
        other.close()
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        with page.expect_navigation():
            page.evaluate(f"location.href = 'http://127.0.0.1:{neighbour.server_port}/'")
        assert heard
        assert page.context.cookies() == []
        page.close()
        neighbour.shutdown()
    assert "Referer" not in heard[0]
    assert not re.search(f"{viewer.token}|{second.token}", "".join(heard))


def test_another_address_takes_any_name_with_the_token(splat, run, open_page, tmp_path):
    lone = shutil.copy(run / "splats.ply", tmp_path)
    with serving(splat, "view", lone, "--host", "0.0.0.0", "--json") as served:
        query = urlsplit(json.loads(served.said.splitlines()[-1])["url"]).query
        served.ask_as_is("/", status=403)
        served.ask("/", Host="workstation")
        served.ask("/", status=403, Origin="http://example.com")
        page = open_page(f"http://127.0.0.1:{served.port}/?{query}")
        settled(page)
        assert "--data" in notice_after(page, lambda: page.click("#layers >> text=Error"))
        page.close()
        assert served.interrupt() == 0


def test_wrong_usage(splat, sample, run, viewer, tmp_path):
    taken = ["--port", viewer.port]
    assert "choose another --port" in splat.error("view", run, *taken, status=1)
    assert "--port" in splat.error("train", sample, "--view", *taken, status=1, cwd=tmp_path)
    assert "without --view" in splat.error("train", sample, *taken, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    assert "--host takes an address" in splat.error("view", run, "--host", "not an address")
    lone = shutil.copy(run / "splats.ply", tmp_path)
    assert "without --data" in splat.error("view", lone, "--eval", "--port", 0)


def test_a_run_whose_photos_are_gone_still_shows(splat, run, tmp_path):
    moved = shutil.copytree(run, tmp_path / "run")
    metrics = json.loads((run / "metrics.json").read_text())
    photos = json.loads((run / "photos.json").read_text())
    gone = dict.fromkeys(["data", "data_from_run"], str(tmp_path / "gone"))
    (moved / "photos.json").write_text(json.dumps(photos | gone))
    with serving(splat, "view", moved, "--up", "-x") as served:
        assert "give --data" in served.said
        assert served.json("/scene")["home"] == metrics["orbit"] | {"up": [-1, 0, 0]}


def test_the_speed_tool_runs(splat, sample, tiny):
    tool = Path(__file__).parent.parent / "tools" / "viewer_speed.py"
    words = [tool, sample, "--program", splat.path, "--size", "64x48", "--view-seconds", 0.1]
    words += [*tiny, "--steps", 200]
    said = subprocess.check_output([sys.executable, *map(str, words)], text=True)
    assert re.search(r"Training watched: [\d.]+ s, [+-]", said)
    assert float(re.search(r"Viewing: ([\d.]+) frames/s", said)[1]) > 0
