"""Renew the manual's generated tables, and the output that it shows.

usage: just renew-docs [PAGE...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.model import ScriptedModel
from support.project import Project

from .following import follow, steady
from .generated import renewed_pages
from .pages import pages_to_follow, rewrite, texts

for page, text in renewed_pages():
    page.write_text(text)

for name, page in pages_to_follow(with_products=False).items():
    if (shown := texts(page, "console")) and name in (sys.argv[1:] or [name]):
        print(name, flush=True)
        with ScriptedModel() as model, TemporaryDirectory() as folder, Project(Path(folder)) as project:
            today = follow(page, project, model)
        # A block that differs only in its times stays, so that the diff shows what has changed.
        pairs = zip(shown, today, strict=True)
        rewrite(page, "console", [old if steady(old) == steady(new) else new for old, new in pairs])
