"""The template at other montages, the atlases, and a user's own head."""

import mne
import numpy as np
import pytest

import lgm
from lgm.head.atlas import LOBE_OF, Atlas
from lgm.head.parcels import Parcels
from lgm.head.template import template
from lgm.simulate import from_cortex
from lgm.simulate.cortex import Patches, sphere_patches
from lgm.simulate.head import electrode_positions, montage_of


def unit_patterns(head):
    gain = (head.gain - head.gain.mean(axis=0)).reshape(len(head.gain), -1)
    return gain / np.linalg.norm(gain, axis=0)


def test_positions_alone_give_nearly_the_lead_field_of_the_names():
    channels, positions = montage_of(64)
    by_name, by_place = (template(names, positions) for names in (channels, [f"E{i}" for i in range(64)]))
    assert np.median(np.sum(unit_patterns(by_name) * unit_patterns(by_place), axis=0)) > 0.95


def test_each_lobe_shows_most_at_the_electrodes_above_it():
    channels, positions = montage_of(19)
    head = template(channels, positions)
    lobes, power = np.array([LOBE_OF[label] for label in head.labels]), np.sum(head.gain**2, axis=2)
    above = {"central-lh": "C3", "central-rh": "C4", "temporal-lh": "T7", "occipital-rh": "O2"}
    assert {lobe: channels[power[:, lobes == lobe].sum(axis=1).argmax()] for lobe in above} == above


def test_electrodes_on_the_face_are_left_out():
    channels = tuple(mne.channels.make_standard_montage("GSN-HydroCel-256").ch_names)
    positions = electrode_positions(channels, "GSN-HydroCel-256")
    kept = np.isin(channels, template(channels, positions).channels)
    assert 200 < kept.sum() < 256 and positions[~kept, 2].max() < np.median(positions[:, 2])


def test_more_electrodes_resolve_more_regions_and_none_is_lost():
    few, many = (
        Atlas.of("auto", Parcels.of(template(*montage_of(p)), montage_of(p)[0], 0.008), 0.5) for p in (19, 64)
    )
    assert set(few.nodes) == set(LOBE_OF.values()) and 10 < len(many.nodes) < 68
    assert sorted(sum(many.regions, ())) == sorted(LOBE_OF)
    assert all(len({LOBE_OF[label] for label in regions}) == 1 for regions in many.regions)


def test_a_bare_lead_field_needs_no_positions_and_no_standard_names():
    head, names = sphere_patches(), [f"sensor {i}" for i in range(19)]
    truth = from_cortex(seconds=120, seed=3)
    own = lgm.LeadField(head.patterns[::-1], names[::-1], [f"my {lobe}" for lobe in head.lobes])
    net = lgm.fit(
        truth.signals.data, sfreq=128, channel_names=names, estimator=lgm.RegionGraph("labels", own)
    )
    [(leader, follower)] = np.argwhere(net.leads)
    assert (net.nodes[leader], net.nodes[follower]) == tuple(f"my {lobe}" for lobe in truth.links[0][:2])
    assert net.positions is None and net.plot()
    with pytest.raises(lgm.InputError, match="Desikan"):
        lgm.fit(truth.signals.data, sfreq=128, channel_names=names, estimator=lgm.RegionGraph("lobes", own))
    with pytest.raises(lgm.InputError, match="lacks half"):
        lgm.fit(truth.signals.to_raw(), estimator=lgm.RegionGraph("labels", own))


def test_meg_with_both_kinds_of_sensor_goes_through_a_forward(tmp_path):
    rng = np.random.default_rng(0)
    info = mne.create_info([f"M{i}" for i in range(60)], 128, ["mag", "grad"] * 30)
    outward = rng.standard_normal((60, 3))
    outward[:, 2] = np.abs(outward[:, 2])
    for channel, normal in zip(info["chs"], outward / np.linalg.norm(outward, axis=1)[:, None], strict=True):
        axes = np.linalg.qr(normal[:, None], "complete").Q.T
        channel["loc"] = np.concatenate([0.11 * normal, axes[1], axes[2], normal])
    info["dev_head_t"] = mne.transforms.Transform("meg", "head")
    places = rng.standard_normal((600, 3))
    places[:, 2] = np.abs(places[:, 2])
    places *= 0.07 / np.linalg.norm(places, axis=1, keepdims=True)
    sources = mne.setup_volume_source_space(pos={"rr": places, "nn": np.tile([0.0, 0, 1], (600, 1))})
    forward = mne.make_forward_solution(info, None, sources, mne.make_sphere_model((0, 0, 0), None))
    labels = np.array([f"{'front' if y > 0 else 'back'}-{'rh' if x > 0 else 'lh'}" for x, y, _ in places])
    patterns = np.einsum(
        "pnk,nk->pn", forward["sol"]["data"].reshape(60, 600, 3), rng.standard_normal((600, 3))
    )
    units = patterns.std(axis=1, keepdims=True)
    lobes = np.char.add("parietal ", labels)
    inner = np.abs(places[:, :2]).min(axis=1) > 0.02
    truth = from_cortex(Patches(patterns / units, tuple(info.ch_names), lobes, inner), 120)

    forward.save(tmp_path / "head-fwd.fif")
    estimator = lgm.RegionGraph("labels", lgm.LeadField.from_forward(tmp_path / "head-fwd.fif", lobes))
    net = lgm.fit(mne.io.RawArray(1e-8 * truth.signals.data * units, info), estimator=estimator)
    assert [(net.nodes[a], net.nodes[b]) for a, b in np.argwhere(net.leads)] == [truth.links[0][:2]]


def test_mne_labels_name_the_sources_of_a_surface():
    spaces = [{"type": "surf", "nuse": 3, "vertno": np.array([2, 5, 9])}] * 2
    forward = {
        "sol": {"row_names": ["a", "b"], "data": np.ones((2, 6))},
        "nsource": 6,
        "src": spaces,
        "source_rr": np.zeros((6, 3)),
        "info": mne.create_info(["a", "b"], 1, "eeg"),
    }
    labels = [mne.Label([5, 9], hemi="lh", name="x-lh"), mne.Label([2, 3], hemi="rh", name="y-rh")]
    assert lgm.LeadField.from_forward(forward, labels).labels == ("", "x-lh", "x-lh", "y-rh", "", "")
    with pytest.raises(lgm.InputError, match="a label for each source"):
        lgm.LeadField.from_forward(forward, ["x", "y"])
