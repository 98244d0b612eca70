"""What a native case takes from disk: workspace files, its image, and the scripts that grade it."""

from pathlib import Path

from ..._loading.fixtures import BadFixture, read_fixture
from ..._loading.reach import reach_from
from ..._model.case import Environment, ScriptCheck, SeedFile
from ..._model.surroundings import IMAGE_NAME
from ..._parsing.reader import Reader
from ..._parsing.tree import Node
from ..._parsing.validity import path_problem
from ..weights import read_weight


def read_copies(reader: Reader, node: Node | None, what: str) -> list[tuple[Path, list[SeedFile]]]:
    """Paths, or `{from, to}` pairs, relative to the eval file. Each source with its files."""
    copies = []
    for item in reader.items(node, what):
        fields = {"from": item}
        if isinstance(item.value, dict):
            fields = reader.fields(item, f"an item of {what}", ("from", "to", "executable"), ("from",))
        name = reader.words(fields.get("from"), "a path")
        place = reader.text(fields.get("to"), "`to`", Path(name).name)
        if name.strip() and place != "." and (problem := path_problem(place)):
            reader.error(item, "bad-path", f"the path {place!r} {problem}", "give a relative path as `to`")
        elif name.strip():
            try:
                source = reader.path.parent / name
                runs = bool(reader.flag(fields.get("executable"), "`executable`"))
                reach = reach_from(reader.path.parent)
                copies.append(
                    (source, read_fixture(source, place, reach, executable=runs, without=[reader.path]))
                )
            except BadFixture as problem:
                reader.error(item, "bad-fixture", str(problem), "paths start from this file")
    return copies


def read_environment(reader: Reader, node: Node) -> Environment:
    fields = reader.fields(node, "`environment`", ("image", "build", "memory_mb"))
    image, folder = (reader.text(fields.get(key), f"`{key}`") for key in ("image", "build"))
    context: list[SeedFile] = []
    if bool(image) == bool(folder):
        reader.error(node, "conflict", "`environment` needs exactly one of `image` and `build`", "give one")
    elif image and not IMAGE_NAME.fullmatch(image):
        reader.error(fields["image"], "bad-value", f"{image!r} names no image", "write one like python:3.13")
    elif folder:
        home = reader.path.parent
        try:
            context = read_fixture(home / folder, ".", reach_from(home), without=[reader.path])
            if not any(file.path == "Dockerfile" for file in context):
                raise BadFixture(f"{home / folder} holds no Dockerfile")
        except BadFixture as problem:
            reader.error(
                fields["build"], "bad-fixture", str(problem), "name a folder, starting from this file"
            )
    memory_mb = reader.integer(fields.get("memory_mb"), "`memory_mb`", 16)
    return Environment(image=image, context=tuple(context), memory_mb=memory_mb)


def read_scripts(reader: Reader, node: Node | None, private: list[Path]) -> tuple[ScriptCheck, ...]:
    """One check or a list of them. Their files are added to `private`."""
    checks = []
    for item in node.value if node and isinstance(node.value, list) else filter(None, [node]):
        fields = {"run": item}
        if isinstance(item.value, dict):
            fields = reader.fields(item, "a script check", ("run", "files", "score", "weight"), ("run",))
        copies = read_copies(reader, fields.get("files"), "`files`")
        private += (source for source, _ in copies)
        checks.append(
            ScriptCheck(
                run=reader.words(fields.get("run"), "`run`"),
                files=tuple(file for _, files in copies for file in files),
                prints_score=bool(reader.flag(fields.get("score"), "`score`")),
                **read_weight(reader, fields.get("weight")),
            )
        )
    return tuple(checks)
