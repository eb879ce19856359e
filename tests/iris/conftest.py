from functools import cache

import numpy as np
import pytest

import irisdoor
from irisdoor.simulate.eyes import random_pose, render_eye


@cache
def _template(identity, shot=0):
    pose = random_pose(np.random.default_rng([identity, shot]))
    return irisdoor.encode(render_eye(identity, pose).image)[0]


@pytest.fixture
def template():
    """template(identity, shot): one picture of a rendered eye, encoded."""
    return _template
