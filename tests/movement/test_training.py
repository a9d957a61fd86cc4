import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from tarry.domain.errors import Invalid, NotFound
from tarry.domain.movement import codec
from tarry.domain.movement.calendar import window_at
from tarry.domain.movement.settings import MovementSettings
from tarry.domain.times import DAY, HOUR, MINUTE
from tarry_training.movement import autoencoder, gaits, pictures
from tarry_training.movement.fit import fit
from tarry_training.movement.naming import train_classifier
from tarry_training.movement.summaries import summarise
from tests.movement.scenes import MONDAY, NOON, days, hall, learn, together, track

RUN = track([(0, 0, 2), (10, 40, 2)])
STOP = track([(0, 0, 2), (10, 13, 2), (30, 13, 2)])


def verdicts(model, tracks, classifier=None):
    windows = model.observe(together(*tracks)).windows
    return [model.judge(window_at(at, model.grid), total, classifier) for at, total in windows]


def reasons(model, samples):
    return {each.reason for each in model.observe(together(samples)).strange}


def test_presets_are_the_papers_and_can_be_overridden():
    assert (MovementSettings().shape, MovementSettings().tau_s) == ((8, 6, 1), 120)
    indoor = MovementSettings(preset="indoor")
    assert (indoor.shape, indoor.tau_s) == ((8, 6, 2), 600)
    own = MovementSettings(preset="indoor", grid=(4, 3), tau=300)
    assert (own.shape, own.tau_s) == ((4, 3, 1), 300)


@pytest.mark.parametrize("bad", [{"tau": 90}, {"tau": 420}, {"grid": (32, 32)}, {"budget": 0}])
def test_unusable_settings_are_refused(bad):
    with pytest.raises(ValidationError):
        MovementSettings(**bad)


@pytest.mark.parametrize(
    ("tracks", "cause"),
    [
        ([], "0 positions"),
        ([RUN] * 5, "5 tracks"),
        ([RUN] * 50, "1 windows"),
        ([track([(0, 0, 2), (25, 40, 2)], hz=0.2)] * 50, "once a second"),
        ([track([(0, 5, 5), (20, 5, 5)])] * 50, "no extent"),
    ],
)
def test_training_fails_with_the_cause(tracks, cause):
    with pytest.raises(Invalid, match=cause):
        learn(tracks)


@pytest.mark.slow
def test_a_seed_gives_one_model_and_progress_only_rises():
    def run(progress):
        chunks, settings = [together(*days(0, 1, 60))], MovementSettings(descriptor="oh")
        return codec.dump(fit(chunks, settings, units="m", timezone="UTC", progress=progress))

    reports = []
    assert run(reports.append) == run(lambda fraction: None)
    assert reports == sorted(reports)
    assert reports[-1] == 1


def test_a_stored_model_scores_alike():
    values, blob = codec.dump(hall())
    loaded = codec.load(json.loads(json.dumps(values)), blob)
    assert verdicts(loaded, [RUN]) == verdicts(hall(), [RUN])
    assert loaded.observe(together(RUN)).strange == hall().observe(together(RUN)).strange != []
    assert loaded.atlas == hall().atlas


def test_scoring_and_pictures_import_no_library_of_training():
    code = (
        "import sys, tarry.domain.movement.codec, tarry_training.movement.pictures;"
        "assert not {'torch', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_neither_jumps_nor_a_phantom_are_learned():
    swap = [(0, 0, 2), (2, 2.6, 2), (2.2, 37.6, 2), (4, 40, 2)]
    swaps = [track(swap, MONDAY + n % 5 * DAY + 12 * HOUR + n * MINUTE) for n in range(50)]
    phantom = track([(0, 13, 2), (6 * 3600, 13, 2)], MONDAY + 9 * HOUR, hz=1)
    model = learn([*days(0, 5), *swaps, phantom])
    assert "running" in reasons(model, RUN)
    assert "stopping" in reasons(model, STOP)


@pytest.mark.parametrize("class_", [None, "car"])
def test_cars_are_told_from_people_by_their_motion(class_):
    rng = np.random.default_rng(0)
    starts = MONDAY + rng.integers(0, 3, 80) * DAY + rng.integers(11 * HOUR, 13 * HOUR, 80)
    cars = [track([(0, 0, 5), (rng.normal(7, 0.7), 40, 5)], at, class_=class_) for at in starts]
    model = learn([*days(0, 3), *cars])
    car, walker = track([(0, 0, 5), (7, 40, 5)]), track([(0, 0, 2), (30, 40, 2)])
    steps, vehicle, *_ = model.tracks.weigh(together(car, walker))
    assert (vehicle == (steps.stretch == 0))[steps.seconds > 0].all()
    assert not reasons(model, car)
    assert reasons(model, track([(0, 0, 5), (30, 40, 5)]))


def test_a_car_at_walking_speed_is_told_by_not_swaying():
    rng, times = np.random.default_rng(0), np.arange(0, 8, 0.04)
    cars = np.arange(60) % 3 == 0
    sways = [(0 if car else 0.03) * np.sin(6 * times + rng.uniform(0, 6)) for car in cars]
    paths = [np.column_stack([times, rng.uniform(0.8, 1.6) * times, sway]) for sway in sways]
    noisy = [path + rng.normal(0, [0, 0.005, 0.005], path.shape) for path in paths]
    summaries = summarise(together(*(track(path, hz=25) for path in noisy)), pace=1.4)
    assert (gaits.teach(summaries[:45], cars[:45])(summaries[45:]) == cars[45:]).all()


def test_a_summary_is_finite_and_owes_nothing_to_other_tracks():
    tracks = [track([(0, 5, 5), (1, 6, 5)], seconds=[0]), RUN, STOP.take(np.arange(3)), STOP]
    alone = np.concatenate([summarise(together(each), pace=1.4) for each in tracks])
    assert np.isfinite(alone).all()
    assert summarise(together(*tracks), pace=1.4) == pytest.approx(alone)


def test_a_scene_of_people_has_no_vehicles():
    assert not hall().tracks.weigh(together(RUN)).vehicle.any()


def test_the_autoencoder_is_sparse_and_keeps_patterns_apart():
    rng = np.random.default_rng(0)
    pattern = rng.integers(0, 20, 500)
    inputs = np.repeat(np.eye(20), 4, axis=1)[pattern] * 2 + rng.normal(0, 0.05, (500, 80))
    inputs = inputs.astype(np.float32)
    codes = autoencoder.train(inputs, 0, lambda fraction: None).encode(inputs)
    assert codes.shape == (500, 100)
    assert codes.mean() < 0.03
    closest = ((codes[:100, None] - codes[100:]) ** 2).sum(axis=2).argmin(axis=1)
    assert (pattern[100:][closest] == pattern[:100]).all()


@pytest.mark.parametrize("clustering", ["kmeans", "mean_shift"])
def test_a_cluster_marked_abnormal_classifies_new_windows(clustering):
    def walk(y, number):
        return track([(0, 0, y), (30 + number % 3, 40, y)], NOON + 2 * number * MINUTE)

    walks = [walk(2 if n % 4 else 8, n) for n in range(80)]
    model = learn(walks, clustering=clustering, clusters=2)
    north = {each.cluster for each in verdicts(model, walks[::4])}
    assert all(y == 8 for path in model.atlas.clusters[min(north)].tracks for _, y in path)
    classifier = train_classifier(model.patterns, dict.fromkeys(north, "abnormal"))
    found = verdicts(model, [walk(2, 100), walk(8, 101)], classifier)
    assert [each.abnormal for each in found] == [False, True]


def test_naming_needs_known_clusters_and_a_normal_one():
    with pytest.raises(Invalid, match="no cluster 6"):
        train_classifier(hall().patterns, {6: "abnormal"})
    with pytest.raises(Invalid, match="must be normal"):
        train_classifier(hall().patterns, dict.fromkeys(range(6), "abnormal"))
    assert verdicts(hall(), [RUN], train_classifier(hall().patterns, {}))[0].abnormal is False


def test_the_semantic_map_tells_a_desk_from_a_passage_in_three_dimensions():
    def at(number, knots, z):
        return track(knots, NOON + number * 10 * MINUTE, z=z)

    tracks = [at(n, [(0, 0, 0), (30, 40, 0)], 1.7) for n in range(20)]
    tracks += [at(n, [(0, 0, 5), (80, 40, 5)], 1.7) for n in range(20)]
    tracks += [at(n, [(0, 20, 10), (60, 20, 10)], 1.2) for n in range(20)]
    regions = learn(tracks, preset="indoor").atlas.regions
    assert {(round(each.low[1]), each.low[2], each.activity) for each in regions} == {
        (0, 1.45, "transit"),
        (5, 1.45, "light_movement"),
        (8, 1.2, "stationary"),
    }


def test_pictures_are_pngs():
    for draw in (pictures.hidden_weights, pictures.semantic_map):
        assert Image.open(io.BytesIO(draw(hall()))).format == "PNG"
    with pytest.raises(NotFound):
        pictures.hidden_weights(learn(days(0, 1, 60)))
