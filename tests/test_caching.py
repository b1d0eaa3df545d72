"""Compiled code is kept while some install uses it, and nothing else in its folder is touched."""

import os
import time

from rover_sim.core import caching


def test_only_our_long_unused_folders_go_when_a_new_one_is_made(tmp_path, monkeypatch):
    root = tmp_path / "cache"
    theirs = root / (16 * "a")
    theirs.mkdir(parents=True)
    monkeypatch.setattr(caching, "_root", lambda: root)
    folder_for = caching.cache_folder.__wrapped__  # as a new process would ask
    abandoned, used_again, recent = (folder_for(tmp_path / name) for name in ("one", "two", "three"))
    long_ago_s = time.time() - (caching.UNUSED_DAYS + 1) * 86_400
    for path in (theirs, *abandoned.iterdir(), *used_again.iterdir()):
        os.utime(path, (long_ago_s, long_ago_s))
    assert folder_for(tmp_path / "two") == used_again
    newest = folder_for(tmp_path / "four")
    assert set(root.iterdir()) == {theirs, used_again, recent, newest}


def test_an_edit_to_a_neighbouring_file_gives_another_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "_root", lambda: tmp_path)
    before = caching.cache_folder.__wrapped__(tmp_path)
    (tmp_path / "callee.py").write_text("GAIN = 2")
    assert caching.cache_folder.__wrapped__(tmp_path) != before
