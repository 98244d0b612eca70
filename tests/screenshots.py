"""Pictures of every view of the HTML report, wide and narrow, light and dark: `just screenshots [FOLDER [KIND]...]`.

It also renews the README's picture. Needs Chromium and pngquant, and looks best with the font Inter.
"""

import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from support.browser import chromium, tab
from support.pages import EXAMPLES, PAGES, each_view, write_page

README_PICTURE = EXAMPLES.with_name("report.png")
WIDTHS = {"desktop": 1200, "phone": 390}


def photograph(browser, kind, report):
    for (device, width), theme in product(WIDTHS.items(), ("light", "dark")):
        options = {"color_scheme": theme, "viewport": {"width": width, "height": 600}}
        with tab(browser, **options) as page:
            for view in each_view(page, kind, report):
                page.screenshot(path=report.with_name(f"{kind}-{view}-{device}-{theme}.png"), full_page=True)
        with tab(browser, java_script_enabled=False, **options) as page:
            page.goto(report.as_uri())
            page.screenshot(path=report.with_name(f"{kind}-no-script-{device}-{theme}.png"), full_page=True)


def renew_readme_picture(browser, report):
    """From the top of the page to the fourth case."""
    with tab(browser, viewport={"width": WIDTHS["desktop"], "height": 900}) as page:
        page.goto(report.as_uri())
        row = page.locator(".grid tbody tr").nth(3).bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTHS["desktop"], "height": row["y"] + row["height"]}
        page.screenshot(path=README_PICTURE, full_page=True, clip=clip)
    subprocess.run(["pngquant", "--nofs", "--force", "--ext", ".png", "128", README_PICTURE], check=True)


def main(folder=".cache/screenshots", *kinds):
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    reports = {kind: folder / f"{kind}.html" for kind in kinds or PAGES}
    for kind, report in reports.items():
        with TemporaryDirectory() as scratch:
            shutil.copy(write_page(kind, Path(scratch)), report)
    with chromium() as browser:
        for kind, report in reports.items():
            photograph(browser, kind, report)
        if "comparison" in reports:
            renew_readme_picture(browser, reports["comparison"])
    print(f"Wrote the pages and their pictures in {folder}")


if __name__ == "__main__":
    main(*sys.argv[1:])
