"""The manual's table of settings, from the code's. Run this file to renew docs/configuration.md."""

import re
from pathlib import Path

from skilllens_schema import Config
from skilllens_schema._internal import keys_of


def settings_table():
    rows = ["| Key | Flag | Default | Meaning |", "| --- | --- | --- | --- |"]
    for key in keys_of(Config).values():
        name = f"[`{key.name}`]({key.setting.page})" if key.setting.page else f"`{key.name}`"
        flag = f"`{key.flag_name}`" if key.setting.flag else ""
        rows.append(f"| {name} | {flag} | {key.default_text} | {key.setting.help} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    page = Path(__file__).parents[1] / "docs/configuration.md"
    page.write_text(re.sub(r"\| Key \| Flag .*\n(\|.*\n)+", lambda _: settings_table(), page.read_text()))
