import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilllens_sandbox import Entry, Quota, Refused, Workspace


def test_a_written_file_reads_back_and_is_listed(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write("bin/run.sh", b"true", executable=True)
    assert workspace.read("./bin/run.sh") == b"true"
    assert list(workspace.entries()) == [Entry("bin/run.sh", "file", 4, 0o755)]


@pytest.mark.parametrize(
    ("path", "content", "limit"),
    [("a", b"123456", "max_file_bytes"), ("c", b"", "max_files"), ("b", b"12345", "max_total_bytes")],
)
def test_a_write_past_a_limit_names_it_and_changes_nothing(tmp_path, path, content, limit):
    workspace = Workspace(tmp_path, Quota(max_file_bytes=5, max_files=2, max_total_bytes=8))
    workspace.write("a", b"1234")
    workspace.write("b", b"1234")
    before = list(workspace.entries())
    with pytest.raises(Refused, match=limit):
        workspace.write(path, content)
    assert list(workspace.entries()) == before


@given(st.dictionaries(st.sampled_from(["a", "./a", "b", "c/d", "e"]), st.binary(max_size=6)))
def test_writing_many_files_is_writing_each_in_turn(files):
    quota = Quota(max_file_bytes=5, max_files=3, max_total_bytes=9)
    with Workspace.temporary(quota) as together, Workspace.temporary(quota) as in_turn:
        with suppress(Refused):
            together.write_many(files, executables={"b"})
        with suppress(Refused):
            for path, content in files.items():
                in_turn.write(path, content, executable=path == "b")
        assert list(together.entries()) == list(in_turn.entries())
        sizes = [entry.size for entry in together.entries()]
        assert len(sizes) <= 3 and sum(sizes) <= 9


def test_replacing_a_file_frees_its_share_of_the_quota(tmp_path):
    workspace = Workspace(tmp_path, Quota(max_files=1, max_total_bytes=4))
    workspace.write("a", b"1234")
    workspace.write("a", b"5678")
    assert workspace.read("a") == b"5678"


def test_a_pipe_is_refused_rather_than_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Refused, match="not a regular file"):
        Workspace(tmp_path).read("pipe")
    with pytest.raises(Refused, match="not a regular file"):
        Workspace(tmp_path).write("pipe", b"x")


def test_a_temporary_workspace_goes_even_after_an_error():
    with pytest.raises(KeyError), Workspace.temporary() as workspace:
        workspace.write("a/b", b"x")
        (workspace.root / "a").chmod(0)
        raise KeyError
    assert not workspace.root.exists()


SEGMENTS = (
    st.sampled_from(["..", ".", "", "up", "leak", "dangling", "loop", "marker", "sub", "\0"]) | st.text()
)


@given(st.lists(SEGMENTS, min_size=1, max_size=4), st.booleans())
def test_no_path_reads_or_writes_outside(segments, absolute):
    with tempfile.TemporaryDirectory() as folder:
        outside = Path(folder).resolve()
        root = outside / "root"
        (root / "sub").mkdir(parents=True)
        (outside / "marker").write_bytes(b"outside")
        for name, target in {"up": "..", "leak": "../marker", "dangling": "../new", "loop": "loop"}.items():
            (root / name).symlink_to(target)
        path = "/".join([folder if absolute else ".", *segments])
        with suppress(Refused):
            assert Workspace(root).read(path) != b"outside"
        with suppress(Refused):
            Workspace(root).write(path, b"inside")
        assert sorted(p.name for p in outside.iterdir()) == ["marker", "root"]
        assert (outside / "marker").read_bytes() == b"outside"


def test_a_sweep_follows_no_link_and_spares_the_folders_of_another_host(tmp_path, monkeypatch):
    make = "import os, skilllens_sandbox as s\nwith s.Workspace.temporary(): os._exit(0)"
    subprocess.run([sys.executable, "-c", make], env={"TMPDIR": str(tmp_path)}, check=True)
    (dead,) = tmp_path.iterdir()
    prefix, host, pid, _ = dead.name.split("-")
    foreign = tmp_path / f"{prefix}-{int(host, 16) ^ 1:08x}-{pid}-x"
    foreign.mkdir()
    (foreign / "file").touch()
    for link in (dead / "link", tmp_path / f"{prefix}-{host}-{pid}-link"):
        link.symlink_to(foreign)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    with Workspace.temporary():
        assert (dead.exists(), (foreign / "file").exists()) == (False, True)
