from scenes.biped.simbicon.gait import read_gait


def test_the_search_improves_a_gait_and_its_recorded_command_makes_the_same_one_again(beatstage, tmp_path, monkeypatch):
    counts = {"POPULATION": 6, "TESTS_PER_GENERATION": 0, "HELD_OUT_TESTS": 0}
    for name, value in (counts | {"SETTLE_DURATION": 1, "SCORED_DURATION": 1.5}).items():
        monkeypatch.setattr(f"scenes.biped.simbicon.search.{name}", value)
    first, second = tmp_path / "first.gait", tmp_path / "second.gait"
    output = beatstage("search-gait", "paper-walk", "--planar", "--speed", 0.3, "--generations", 4, "--out", first).out
    before, after = next(map(float, line.split()[1:]) for line in output.splitlines() if line.startswith("speed"))
    assert after < 0.7 * before
    beatstage(*read_gait(first).made_by.split()[1:], "--out", second)
    assert second.read_text() == first.read_text()


def test_the_search_refuses_at_once_what_it_could_not_finish(beatstage, tmp_path):
    assert "--out" in beatstage("search-gait", "walk").err
    assert "folder" in beatstage("search-gait", "walk", "--out", tmp_path / "no" / "a.gait").err
    assert "beat-112" in beatstage("search-gait", "beat", "--out", tmp_path / "a.gait").err
    assert not list(tmp_path.iterdir())
