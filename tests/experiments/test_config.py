import inspect
from importlib.resources import files

import pytest
from hydra import compose, initialize_config_module
from hydra.utils import get_method, get_object, instantiate
from lgm.experiments.cores import cores_for_job
from omegaconf import OmegaConf

CHOICES = sorted(
    (group.name, option.name.removesuffix(".yaml"))
    for group in files("lgm.conf").iterdir()
    if group.is_dir()
    for option in group.iterdir()
    if option.name.endswith(".yaml")
)


def composed(*overrides):
    with initialize_config_module("lgm.conf", version_base="1.3"):
        return compose("config", list(overrides), return_hydra_config=True)


@pytest.mark.parametrize(
    ("group", "option"),
    [c for c in CHOICES if c[0] not in ("logger", "bands", "preset") and c != ("regions", "none")],
)
def test_every_choice_names_real_code_with_its_real_defaults(group, option):
    node = composed(f"{group}={option}")[group]
    if group == "experiment":
        assert callable(get_method(node.run))
        return
    parameters = inspect.signature(get_object(node._target_)).parameters
    settings = {key: value for key, value in OmegaConf.to_container(node).items() if key != "_target_"}
    assert settings.keys() <= parameters.keys()
    is_default = option not in ("fixed", "ranks")  # these two choices are settings
    for key, value in settings.items():
        default = parameters[key].default
        if repr(default) == "<factory>":  # an empty mapping, which the command line can only replace if null
            default = None
        value = get_object(value["_target_"]) if isinstance(value, dict) and "_partial_" in value else value
        if is_default and default is not inspect.Parameter.empty and not str(value).startswith("${"):
            assert value == (list(default) if isinstance(default, tuple) else default), key
    if group != "data":
        assert type(instantiate(node, _convert_="all")) is get_object(node._target_)


@pytest.mark.parametrize("estimator", [option for group, option in CHOICES if group == "estimator"])
def test_all_estimators_share_one_trust(estimator):
    from lgm import Trust

    assert instantiate(composed(f"estimator={estimator}").estimator).trust == Trust()
    changed = composed(f"estimator={estimator}", "trust.max_samples=77")
    assert instantiate(changed.estimator).trust.max_samples == 77


@pytest.mark.parametrize("preset", [option for group, option in CHOICES if group == "preset"])
def test_a_preset_is_a_sweep_over_choices_that_exist(preset):
    hydra = composed(f"preset={preset}").hydra
    assert hydra.mode.name == "MULTIRUN"
    for key, values in hydra.sweeper.params.items():
        for value in values.split(","):
            assert (key, value) in CHOICES or composed(f"{key}={value}")


@pytest.mark.parametrize(
    ("overrides", "n_jobs", "cores"),
    [
        ("hydra.mode=RUN hydra/launcher=joblib", None, 8),
        ("hydra.mode=MULTIRUN", None, 8),
        ("hydra.mode=MULTIRUN hydra/launcher=joblib", None, 1),
        ("hydra.mode=MULTIRUN hydra/launcher=joblib hydra.launcher.n_jobs=3", None, 2),
        ("hydra.mode=MULTIRUN hydra/launcher=submitit_local", None, 1),
        ("hydra.mode=MULTIRUN hydra/launcher=submitit_slurm hydra.launcher.cpus_per_task=4", None, 4),
        ("hydra.mode=RUN", -2, 7),
    ],
)
def test_jobs_share_the_cores(monkeypatch, overrides, n_jobs, cores):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    assert cores_for_job(n_jobs, composed(*overrides.split()).hydra) == cores
