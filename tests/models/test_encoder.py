import os
import random
import subprocess
import sys

import pytest
import torch

from models import int8
from models.base import BaseEncoder
from models.config import EncoderConfig
from models.encoder import Encoder
from models.errors import ModelError
from models.int8 import Int8Encoder
from models.runtime import choose_device
from tests.support.bundles import write_tiny_encoder

CHANCE = random.Random(0)
IDS = [CHANCE.choices(range(4, 900), k=CHANCE.randint(1, 128)) for _ in range(40)]


@pytest.fixture(params=["bert", "roberta"])
def tuned(request, tmp_path):
    config = EncoderConfig(str(write_tiny_encoder(tmp_path, request.param)), adapted_layers=1)
    base = BaseEncoder(config)
    encoder = Encoder.load(base).eval()
    torch.manual_seed(0)
    encoder.add_adapters(config)
    for weight in encoder.adapters().values():
        weight.data.normal_(std=0.15)
    return base, encoder


def relative_error(found, expected):
    return ((found - expected).norm(dim=1) / expected.norm(dim=1)).max()


def test_the_int8_encoder_follows_the_tuned_one(tuned):
    base, encoder = tuned

    assert relative_error(Int8Encoder(base, encoder.adapters()).encode(IDS), encoder.encode(IDS)) < 0.03
    assert relative_error(Int8Encoder(base, {}).encode(IDS), encoder.encode(IDS)) > 0.2


def test_an_int8_vector_does_not_depend_on_its_batch_mates(tuned):
    base, encoder = tuned
    fast = Int8Encoder(base, encoder.adapters())

    assert torch.equal(torch.cat([fast.encode([ids]) for ids in IDS]), fast.encode(IDS))


def test_without_onednn_the_vectors_are_the_same(tuned, monkeypatch):
    base, encoder = tuned
    expected = Int8Encoder(base, encoder.adapters()).encode(IDS)

    monkeypatch.setattr(int8, "_has_onednn", lambda: False)

    assert relative_error(Int8Encoder(base, encoder.adapters()).encode(IDS), expected) < 0.02


def test_the_largest_products_do_not_overflow_with_avx2_alone():
    check = """
import numpy as np
from models.int8 import _product, _weight_levels
for rows in (1, 14, 1000):
    product = _product(np.ones((768, 3072), np.float32), _weight_levels())
    assert np.allclose(product(np.full((rows, 3072), 255, np.uint8)), 3072 * 127, rtol=1e-3)
"""
    subprocess.run([sys.executable, "-c", check], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)


@pytest.mark.parametrize(("width", "size"), [(8, 30), (24, 1), (32, 1)], ids=["sharp", "odd", "whole tiles"])
def test_attention_equals_torchs_at_every_length(width, size):
    torch.manual_seed(0)
    lengths = torch.arange(1, 50)
    product = torch.randn(int(lengths.sum()), 3, 2, width) * size
    quantised, scales = torch.empty(len(product), 2 * width, dtype=torch.uint8), torch.ones(len(product))
    buffers = product.flatten(1), torch.zeros(6 * width), lengths.cumsum(0), quantised, scales

    int8.kernels.attention(2, width)(*(buffer.numpy() for buffer in buffers))

    texts = (text.permute(1, 2, 0, 3) for text in product.split(lengths.tolist()))
    expected = torch.cat([torch.nn.functional.scaled_dot_product_attention(*text) for text in texts], 1)
    found = (quantised.float() - 128) * scales[:, None]
    assert relative_error(found, expected.transpose(0, 1).flatten(1)) < 0.02


def test_merged_adapters_in_half_precision_follow_the_tuned_encoder(tuned):
    base, encoder = tuned
    merged = Encoder.load(base).eval()

    merged.merge(encoder.adapters())

    assert relative_error(merged.half().encode(IDS), encoder.encode(IDS)) < 0.01


def test_running_out_of_device_memory_shrinks_the_batch_and_loses_nothing(tuned):
    _, encoder = tuned
    expected = encoder.encode(IDS)

    def small_device(module, arguments):
        if len(arguments[0]) > 3:
            raise torch.OutOfMemoryError

    encoder.register_forward_pre_hook(small_device)

    torch.testing.assert_close(encoder.encode(IDS), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("name", "cause"), [("tpu", "unknown device"), ("cuda:63", "not available")])
def test_a_device_that_is_not_there_is_refused_in_one_line(name, cause):
    with pytest.raises(ModelError, match=cause):
        choose_device(name)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine where CUDA fails")
def test_auto_falls_back_to_the_cpu_in_one_line_if_the_card_that_torch_sees_does_not_work(
    monkeypatch, caplog
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)

    assert choose_device("auto").type == "cpu"
    (line,) = caplog.messages
    assert "the GPU does not work" in line and "\n" not in line
