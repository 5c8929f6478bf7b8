"""Measures the bytes that an exported site is sent before its first picture, in Chromium.

Usage: python3 tools/site_bytes.py SITE/index.html [-o first.png] [--refined later.png]

It needs Playwright, which ./dev test installs into .cache/testers. The finer levels may be absent.
"""

import argparse
import contextlib
import functools
import http.server
import importlib
import shutil
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

FIRST_PICTURE = "/.first-picture"
# It watches WebGL, and so takes nothing on the page's word. `drawn` has each frame's splats.
WATCHER = f"""
window.drawn = [];
const draw = WebGL2RenderingContext.prototype.drawArraysInstanced;
WebGL2RenderingContext.prototype.drawArraysInstanced = function (mode, first, corners, splats) {{
  draw.call(this, mode, first, corners, splats);
  if (splats === 0 || drawn.push(splats) > 1) return;
  const request = new XMLHttpRequest();
  request.open("GET", "{FIRST_PICTURE}", false);
  request.send();
}};
"""


class Site(http.server.ThreadingHTTPServer):
    """Serves a folder, uncompressed. After the first picture, requests wait until `go` is set."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), functools.partial(Handler, directory=str(folder)))
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.sent: list[tuple[str, int]] = []
        self.before_first: list[tuple[str, int]] = []
        self.go = threading.Event()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            traceback.print_exc()


class Handler(http.server.SimpleHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        site = self.server
        if self.path == FIRST_PICTURE:
            site.before_first = list(site.sent)
            self.send_response(204)
            self.end_headers()
            return
        if site.before_first:
            site.go.wait()
        super().do_GET()

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            self.server.sent.append((self.path, int(value)))
        super().send_header(keyword, value)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[Site]:
    with Site(folder) as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield site
        finally:
            site.go.set()
            site.shutdown()


def measure(program: str, options: argparse.Namespace) -> None:
    width, height = map(int, options.size.split("x"))
    playwright = importlib.import_module("playwright.sync_api")
    with serving(options.page.parent) as site, playwright.sync_playwright() as driver:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = driver.chromium.launch(executable_path=program, args=flags)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(1000 * options.seconds)
        page.add_init_script(WATCHER)
        query = f"?budget={options.budget}" if options.budget else ""
        page.goto(site.url + quote(options.page.name) + query)
        page.wait_for_function(
            "() => drawn.length > 0 || !/^(Loading|$)/.test("
            "document.querySelector('.notice').textContent)"
        )
        if not site.before_first:
            sys.exit(f"error: the page says: {page.inner_text('.notice')}")
        page.screenshot(path=options.output)
        print(
            f"First picture: {sum(size for _, size in site.before_first):,} bytes in "
            f"{len(site.before_first)} files, {page.evaluate('drawn[0]'):,} splats; "
            f"see {options.output}"
        )
        if options.refined:
            site.go.set()
            page.wait_for_selector("canvas[aria-busy=false]")
            page.screenshot(path=options.refined)
            print(
                f"Refined: {sum(size for _, size in site.sent):,} bytes, "
                f"{page.evaluate('drawn.at(-1)'):,} splats; see {options.refined}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("page", type=Path, help="the site's page, or a folder with an index.html")
    parser.add_argument("-o", "--output", type=Path, default=Path("first.png"))
    parser.add_argument("--refined", type=Path, help="also save the picture once it has settled")
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--budget", type=int, help="of splats, in place of the page's own")
    parser.add_argument("--seconds", type=float, default=300, help="to wait for each picture")
    options = parser.parse_args()
    if options.page.is_dir():
        options.page /= "index.html"
    if not options.page.is_file():
        parser.error(f"{options.page} is not a file")
    if not (program := shutil.which("chromium")):
        parser.error("chromium is not on the PATH")
    measure(program, options)


if __name__ == "__main__":
    main()
