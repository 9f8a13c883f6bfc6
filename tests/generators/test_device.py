"""Which device the torch models train on."""

import pytest
import torch

from causal_phantom.core.errors import InputError
from causal_phantom.runtime.torch_helpers import choose_device


def test_a_gpu_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "cpu", "cuda")] == ["cpu", "cpu", "cuda"]


def test_asking_for_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="needs a CUDA device"):
        choose_device("cuda")
