import os
from pathlib import Path

import pytest
from hypothesis import settings
from kedro.framework.project import settings as kedro_settings
from kedro.framework.startup import bootstrap_project
from omegaconf import OmegaConf

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party data in ../shared, which is not part of this repository")
    return folder


@pytest.fixture(scope="session")
def run_kedro():
    """Runs a pipeline in this process: run_kedro("train", tmp_path, {"seeds": 1, "compute.workers": 2})."""
    bootstrap_project(ROOT)

    def run(pipeline, data_dir, params=None, env=None, **options):
        tree = OmegaConf.create()
        for name, value in {"data_dir": data_dir, "compute.workers": 1, **(params or {})}.items():
            OmegaConf.update(tree, name, str(value) if isinstance(value, Path) else value)
        session = kedro_settings.SESSION_CLASS.create(ROOT, env=env, runtime_params=OmegaConf.to_container(tree))
        with session:
            session.run(pipeline_names=[pipeline], **options)

    return run
