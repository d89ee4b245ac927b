from scenes.biped.tracking import search
from scenes.biped.tracking.gains import GAIN_RANGES, TrackingGains
from scenes.biped.tracking.reference import builtin_cycle


def test_the_search_is_seeded_and_stays_in_range(monkeypatch):
    def distance(policy, planar, trial):
        return abs(policy.gains.cd - 5) + trial.disturbance.delay

    monkeypatch.setattr(search, "trial_cost", distance)
    searches = [search.search_gains([builtin_cycle()], True, TrackingGains(), 3, 1) for _ in range(2)]
    first, second = ([next(means) for _ in range(25)][-1] for means in searches)
    assert first == second
    assert first.cd > TrackingGains().cd + 0.5
    assert all(
        GAIN_RANGES[name].minimum <= value <= GAIN_RANGES[name].maximum for name, value in first._asdict().items()
    )
